package projection_test

import (
	"slices"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection"
	"github.com/coppice/coppice/snapshot"
)

// tick is a reading that arrives so many real seconds after the rules were set.
type tick struct {
	at      int
	reading float64
	taken   bool
}

// A scenario can't let real time pass, so these cases of G11 are here. Each holds for both clocks.
var paces = map[string][]tick{
	"a pause":                      {{10, 10, true}, {130, 130, true}, {140, 140, true}},
	"a jump":                       {{10, 10, true}, {20, 500, false}, {30, 30, true}},
	"a jump beyond a pause":        {{10, 10, true}, {130, 191, false}, {130, 190, true}},
	"an outage, and what it held":  {{10, 10, true}, {610, 11, true}, {611, 300, true}, {612, 612, true}},
	"a wait is made up for once":   {{600, 600, true}, {601, 1200, false}},
	"an idle night is soon over":   {{40000, 10, true}, {40030, 40, true}, {40070, 80, true}, {40080, 9000, false}},
	"a stale reading uses up none": {{10, 10, true}, {120, 10, true}, {130, 130, true}},
}

func TestAClockMayCatchUpWithRealTime(t *testing.T) {
	const speed = 20.0
	rules := &events.Rules{MaxClockStep: 60, MaxGameClockStep: 60 * speed, GameClockSpeed: new(speed)}
	clocks := map[string]func(float64) *events.ClockAdvanced{
		"play": func(reading float64) *events.ClockAdvanced { return &events.ClockAdvanced{PlayTime: &reading} },
		"game": func(reading float64) *events.ClockAdvanced {
			return &events.ClockAdvanced{GameTime: new(speed * reading)}
		},
	}
	for name, ticks := range paces {
		for clock, read := range clocks {
			t.Run(name+"/"+clock, func(t *testing.T) {
				w := worldtest.New(t, "Forest", new(events.Design))
				sendAt(t, w, 0, kinds.RulesSet.New(rules))
				sendAt(t, w, 0, kinds.ClockAdvanced.New(read(0)))
				for _, tick := range ticks {
					issues := sendAt(t, w, tick.at, kinds.ClockAdvanced.New(read(tick.reading)))
					refused := slices.ContainsFunc(issues, func(issue *events.Issue) bool {
						return issue.Code == events.ClockJump
					})
					if refused == tick.taken {
						t.Errorf("%+v got %v", tick, issues)
					}
				}
			})
		}
	}
}

// sendAt also takes the world through a snapshot, as a restart would.
func sendAt(t *testing.T, w *worldtest.World, seconds int, event *events.Event) []*events.Issue {
	t.Helper()
	now := time.Date(2026, 1, 1, 0, 0, seconds, 0, time.UTC).UnixMicro()
	outcome, err := projection.Apply(w.World, w, &events.Batch{Shard: "eu-1", Events: []*events.Event{event}}, now)
	if err != nil || outcome.Refusal != nil {
		t.Fatal(err, outcome.Refusal)
	}
	packed, err := snapshot.Pack(w.Freeze())
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := snapshot.Unpack(packed, w.Designs())
	if err != nil {
		t.Fatal(err)
	}
	w.World = unpacked.Thaw()
	return outcome.Receipt.Issues
}
