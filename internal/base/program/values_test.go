package program

import (
	"testing"
	"time"
)

func TestSizesAndAges(t *testing.T) {
	for text, want := range map[string]Size{"500MB": 500e6, "1.5 GiB": 3 << 29, "1024": 1024, "0": 0, "-1MB": 0, "2G": 0, "": 0} {
		if size := new(Size); (size.Set(text) == nil) != (want > 0) || *size != want {
			t.Errorf("%q is %d bytes, want %d", text, *size, want)
		}
	}
	for text, want := range map[string]time.Duration{"90d": 90 * 24 * time.Hour, "1h30m": 90 * time.Minute, "90": 0, "0s": 0, "-1h": 0, "999999999d": 0} {
		if age := new(Age); (age.Set(text) == nil) != (want > 0) || time.Duration(*age) != want {
			t.Errorf("%q is %v, want %v", text, age, want)
		}
	}
}

func FuzzASizeOrAnAgeIsPositive(f *testing.F) {
	f.Add("1.5GiB")
	f.Add("90d")
	f.Fuzz(func(t *testing.T, text string) {
		var size Size
		var age Age
		if size.Set(text) == nil && size <= 0 || age.Set(text) == nil && age <= 0 {
			t.Fatalf("%q is %d bytes, or %v", text, size, &age)
		}
	})
}
