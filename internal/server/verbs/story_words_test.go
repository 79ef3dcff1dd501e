package verbs

import "testing"

func TestDurationsAreInWords(t *testing.T) {
	for seconds, want := range map[float64]string{
		0.2: "less than a second", 1: "1 second", 59.7: "1 minute", 90: "1 minute 30 seconds", 3599.8: "1 hour",
		7500: "2 hours 5 minutes", 86399: "1 day", 259200: "3 days", 1493767.5: "17 days 7 hours",
	} {
		if got := describeDuration(seconds); got != want {
			t.Errorf("%v seconds are %q, want %q", seconds, got, want)
		}
	}
}
