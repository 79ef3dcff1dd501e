package verbs

import (
	"fmt"
	"math"
	"strconv"

	"github.com/coppice/coppice/internal/base/geom"
)

// describeNumber keeps every digit, and never has an exponent.
func describeNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func describePlace(at geom.Vec) string {
	return fmt.Sprintf("[%s, %s, %s]", describeNumber(at[0]), describeNumber(at[1]), describeNumber(at[2]))
}

// describeReading gives a clock's reading to the millisecond.
func describeReading(seconds float64) string { return describeNumber(math.Round(seconds*1000) / 1000) }

var timeUnits = []struct {
	name    string
	seconds float64
}{{"day", 24 * 60 * 60}, {"hour", 60 * 60}, {"minute", 60}, {"second", 1}}

// describeDuration gives a length of time in its greatest unit and, rounded, the next: "3 days", "2 hours 5 minutes".
func describeDuration(seconds float64) string {
	if seconds < 1 {
		return "less than a second"
	}
	i := 0
	for i < len(timeUnits)-2 && seconds+timeUnits[i+2].seconds/2 < timeUnits[i].seconds {
		i++
	}
	great, small := timeUnits[i], timeUnits[i+1]
	perGreat := great.seconds / small.seconds
	smalls := math.Round(seconds / small.seconds)
	greats := math.Floor(smalls / perGreat)
	smalls -= greats * perGreat
	switch {
	case greats == 0:
		return amountOf(smalls, small.name)
	case smalls == 0:
		return amountOf(greats, great.name)
	default:
		return amountOf(greats, great.name) + " " + amountOf(smalls, small.name)
	}
}

func amountOf(n float64, unit string) string {
	if n == 1 {
		return "1 " + unit
	}
	return describeNumber(n) + " " + unit + "s"
}

// describeDue says how far a reading is from the present one: "in 3 days", "now" or "2 hours ago".
func describeDue(due, now float64) string {
	switch {
	case due > now:
		return "in " + describeDuration(due-now)
	case due < now:
		return describeDuration(now-due) + " ago"
	default:
		return "now"
	}
}
