package typed_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client/typed"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func FuzzAMomentIsOneThing(f *testing.F) {
	for _, text := range []string{"12", "2h ago", "2026-03-01 14:00 -05:00", "slot:a", "99999999999d ago"} {
		f.Add(text)
	}
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := typed.ParseMoment(text, now)
		if err == nil && (m.Seq != nil && m.Time != nil || m.Time != nil && strings.HasSuffix(text, " ago") && m.Time.After(now)) {
			t.Fatalf("%q is %+v", text, m)
		}
	})
}

func TestParse(t *testing.T) {
	for _, test := range []struct{ text, zone, want string }{
		{"12", "UTC", "seq 12"},
		{"seq:12", "UTC", "seq 12"},
		{"slot:12", "UTC", "slot 12"},
		{"before:raid", "UTC", "slot before:raid"},
		{"now", "UTC", "the present"},
		{"2026-03-01T14:00:00.5+01:00", "Asia/Tokyo", "2026-03-01T13:00:00.5Z, assumed false"},
		{"2026-03-01 14:00 -05:00", "UTC", "2026-03-01T19:00:00Z, assumed false"},
		{"2026-03-01t14:00:00z", "Asia/Tokyo", "2026-03-01T14:00:00Z, assumed false"},
		{"2026-03-01 14:00", "Europe/Berlin", "2026-03-01T13:00:00Z, assumed true"},
		{"2026-07-01 14:00:30", "Europe/Berlin", "2026-07-01T12:00:30Z, assumed true"},
		{"2026-03-01", "-03:30", "2026-03-01T03:30:00Z, assumed true"},
		{"2026-03-29 03:00", "Europe/Berlin", "2026-03-29T01:00:00Z, assumed true"},
		{"2h ago", "Asia/Tokyo", "2026-06-10T10:00:00Z, assumed false"},
		{"3d ago", "UTC", "2026-06-07T12:00:00Z"},
		{"1h30m ago", "UTC", "2026-06-10T10:30:00Z"},
		{"1.5 days ago", "UTC", "2026-06-09T00:00:00Z"},

		{"2026-03-29 02:30", "Europe/Berlin", "skipped it"},
		{"2011-12-30 12:00", "Pacific/Apia", "skipped it"},
		{"2026-10-25 02:30", "Europe/Berlin", "give 2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00"},
		{"2026-04-05 01:45", "Australia/Lord_Howe", "showed it twice"},
		{"01/02/2026", "UTC", "is ambiguous"},
		{"1.2.26 14:00", "UTC", "is ambiguous"},
		{"14:00", "UTC", "without its day"},
		{"2026-02-30", "UTC", "is not a time"},
		{"2026-03-01 14:00 CST", "UTC", "is not a time"},
		{"-2h ago", "UTC", "is not a length of time"},
		{"1M ago", "UTC", "is not a length of time"},
		{"99999999999d ago", "UTC", "more than a century"},
		{"99999999999999999999", "UTC", "is not a seq"},
		{"", "UTC", "is empty"},
		{"slot:", "UTC", "is empty"},
	} {
		zone, err := typed.Zone(test.zone)
		if err != nil {
			t.Fatal(err)
		}
		got := "the present"
		switch m, err := typed.ParseMoment(test.text, time.Date(2026, 6, 10, 12, 0, 0, 0, time.UTC).In(zone)); {
		case err != nil:
			got = err.Error()
		case m.Seq != nil:
			got = fmt.Sprint("seq ", *m.Seq)
		case m.Time != nil:
			got = fmt.Sprintf("%s, assumed %t", m.Time.UTC().Format(time.RFC3339Nano), m.Time.Assumed)
		case m.Slot != "":
			got = "slot " + m.Slot
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q in %s: got %s, want %s", test.text, test.zone, got, test.want)
		}
	}
}

func TestATimeIsTheLastEventAtOrBeforeIt(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	save := func(slot string) *events.Event { return servicetest.Event(t, `{"slot_saved": {"slot": %q}}`, slot) }
	s.Write("w", save("a"), save("b"))
	s.Write("w", save("now"))
	log := servicetest.Log(t, s.Client, "w", 0)
	near := func(seq int, by time.Duration) string {
		return log[seq-1].Time.AsTime().Add(by).Format(time.RFC3339Nano)
	}
	for text, want := range map[string]string{
		near(1, -time.Microsecond): "before world w began",
		near(1, 0):                 "is seq 2",
		near(3, -time.Microsecond): "is seq 2",
		near(3, 0):                 "is seq 3",
		"b":                        "is seq 2",
		"4":                        "has no seq 4",
		"now":                      `give "slot:now" or "time:now"`,
		"time:now":                 "is seq 3",
	} {
		m, err := typed.ParseMoment(text, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		seq, err := m.Resolve(t.Context(), s.Client, "w")
		if got := fmt.Sprint("is seq ", seq, " ", err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
