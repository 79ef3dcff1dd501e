package program

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Size is a flag's value in bytes, written like 500MB or 2GiB.
type Size int64

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Type implements pflag.Value.
func (*Size) Type() string { return "SIZE" }

// Set implements pflag.Value.
func (s *Size) Set(text string) error {
	amount, unit, ok := splitAmount(text)
	if !ok || amount*sizeUnits[unit] < 1 || amount*sizeUnits[unit] > math.MaxInt64/2 {
		return errors.New("give a size such as 500MB or 2GiB")
	}
	*s = Size(amount * sizeUnits[unit])
	return nil
}

func (s *Size) String() string {
	size := float64(*s)
	for _, unit := range []string{"bytes", "KiB", "MiB", "GiB"} {
		if size == 0 {
			return "0"
		} else if size < 1000 {
			return fmt.Sprintf("%.3g %s", size, unit)
		}
		size /= 1024
	}
	return fmt.Sprintf("%.3g TiB", size)
}

// Age is a flag's duration, which may also be written in days, like 90d.
type Age time.Duration

// Type implements pflag.Value.
func (*Age) Type() string { return "AGE" }

// Set implements pflag.Value.
func (a *Age) Set(text string) error {
	const day, maxDays = 24 * time.Hour, 100_000
	age, err := time.ParseDuration(text)
	if days, unit, ok := splitAmount(text); ok && unit == "d" && days < maxDays {
		age, err = time.Duration(days*float64(day)), nil
	}
	if err != nil || age <= 0 {
		return errors.New("give an age such as 12h or 90d")
	}
	*a = Age(age)
	return nil
}

func (a *Age) String() string {
	if *a == 0 {
		return "0"
	}
	return time.Duration(*a).String()
}

func splitAmount(text string) (amount float64, unit string, ok bool) {
	unit = strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	return amount, strings.ToLower(strings.TrimSpace(unit)), err == nil
}
