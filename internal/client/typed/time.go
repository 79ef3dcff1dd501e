package typed

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zones must have names on a machine without a database of them too.
)

// Time is an instant that a person typed.
type Time struct {
	time.Time
	// Assumed is set if the text named no zone, so that the reader should be told which was taken.
	Assumed bool
}

const examples = `write it as "2030-01-31 18:00", 2030-01-31T18:00:00Z or "2h ago"`

var (
	zonedLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00"}
	wallLayouts  = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

	yearFirst = regexp.MustCompile(`^\d{4}[-/.]\d\d?[-/.]\d\d?($|[ Tt])`)
	yearLast  = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}($|[ Tt,])`)
	clockOnly = regexp.MustCompile(`^\d\d?:\d\d`)
	// seqSuffix is what the commands put after a time.
	seqSuffix = regexp.MustCompile(` \(seq (\d+)\)$`)
	spanTerm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-z]+) *`)
)

var units = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
	"w": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour, "weeks": 7 * 24 * time.Hour,
}

// longestAgo keeps a sum of terms well within a time.Duration.
const longestAgo = 100 * 365 * 24 * time.Hour

// Zone reads a name such as Europe/Berlin, or an offset such as +02:00. Empty is this machine's zone.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin or UTC, or an offset such as +02:00", name)
	}
	return zone, nil
}

// looksLikeTime tells what was meant as a time, well formed or not, from a slot's name.
func looksLikeTime(text string) bool {
	return yearFirst.MatchString(text) || yearLast.MatchString(text) || clockOnly.MatchString(text) || strings.HasSuffix(text, " ago")
}

// ParseTime reads a time. One without a zone is taken in that of now, and a date alone is its midnight.
func ParseTime(text string, now time.Time) (Time, error) {
	if span, ok := strings.CutSuffix(text, " ago"); ok {
		d, err := parseSpan(span)
		return Time{Time: now.Add(-d).Truncate(time.Microsecond)}, err
	}
	joined := strings.ToUpper(seqSuffix.ReplaceAllString(text, ""))
	if !strings.Contains(joined[:min(len(joined), len(time.DateOnly)+1)], "T") {
		joined = strings.Replace(joined, " ", "T", 1)
	}
	joined = strings.ReplaceAll(strings.Replace(joined, " UTC", "Z", 1), " ", "")
	for _, layout := range zonedLayouts {
		if t, err := time.Parse(layout, joined); err == nil {
			return Time{Time: t}, nil
		}
	}
	for _, layout := range wallLayouts {
		if wall, err := time.Parse(layout, joined); err == nil {
			return inZone(text, wall, now.Location())
		}
	}
	switch {
	case text == "now":
		return Time{Time: now.Truncate(time.Microsecond)}, nil
	case yearLast.MatchString(text):
		return Time{}, fmt.Errorf("%q is ambiguous, since countries order day and month differently; %s", text, examples)
	case clockOnly.MatchString(text):
		return Time{}, fmt.Errorf("%q is ambiguous without its day; %s", text, examples)
	default:
		return Time{}, fmt.Errorf("%q is not a time; %s", text, examples)
	}
}

func parseSpan(text string) (time.Duration, error) {
	var sum float64
	for rest := text; ; {
		found := spanTerm.FindStringSubmatch(rest)
		if found == nil || units[found[2]] == 0 {
			return 0, fmt.Errorf(`%q is not a length of time; use s, m, h, d or w, as in "1h30m ago"`, text)
		}
		n, _ := strconv.ParseFloat(found[1], 64) // Only its range can be wrong, and that gives an infinity.
		if sum += n * float64(units[found[2]]); sum > float64(longestAgo) {
			return 0, fmt.Errorf("%q is more than a century; check the number", text)
		}
		if rest = rest[len(found[0]):]; rest == "" {
			return time.Duration(sum), nil
		}
	}
}

// inZone finds the one instant at which a zone's clocks read wall. time.Date would guess.
func inZone(text string, wall time.Time, zone *time.Location) (Time, error) {
	var found []time.Time
	for _, day := range []int{-1, 0, 1} {
		_, offset := wall.AddDate(0, 0, day).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset && !slices.ContainsFunc(found, t.Equal) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return Time{}, fmt.Errorf("%q never was in zone %s, whose clocks skipped it; give another time, or its offset", text, zone)
	case 1:
		return Time{Time: found[0], Assumed: true}, nil
	default:
		return Time{}, fmt.Errorf("%q is ambiguous in zone %s, whose clocks showed it twice; give %s or %s",
			text, zone, found[0].Format(time.RFC3339Nano), found[1].Format(time.RFC3339Nano))
	}
}
