package replay_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/replay"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// These make L the main level of a map, and give it the parts East and West.
const (
	mainLevel = `{"level": "L", "design_set": {"design": {
	  "areas": [
	    {"name": "Glade", "resets": "on_revisit", "shapes": [{"sphere": {"center": [0,0,0], "radius": 9}}]},
	    {"name": "Vault", "resets": "on_new_game_plus", "shapes": [{"sphere": {"center": [100,0,0], "radius": 9}}]}],
	  "triggers": [
	    {"name": "Bell", "action": "open_slot_screen", "fires": "once_per_visit", "trigger_on_overlap": false},
	    {"name": "Gate", "action": "checkpoint", "fires": "once", "trigger_on_overlap": false}]}}}`
	part = `{"level": %q, "design_set": {"design": {"map": "L", "actors": [
	  {"name": "F", "components": [
	    {"name": "P", "mesh": "Pine", "instances": [{"at": [0,0,0]}, {"at": [100,0,0]}]}]}]}}}`

	ringBell = `{"level": "L", "player": "p7", "trigger_used": {"trigger": "Bell", "local": true}}`
	useGate  = `{"level": "L", "player": "p7", "trigger_used": {"trigger": "Gate"}}`
)

func enter(level, by string) string {
	return fmt.Sprintf(`{"level": %q, "level_entered": {"by": %q}}`, level, by)
}

func leave(level string) string { return fmt.Sprintf(`{"level": %q, "level_left": {}}`, level) }

func cut(level string, x int) string {
	return fmt.Sprintf(`{"level": %q, "instance_removed": {"actor": "F", "component": "P", "at": [%d,0,0]}}`, level, x)
}

func startOnAMap(t *testing.T) fixture {
	f := start(t)
	f.send("desk", mainLevel, fmt.Sprintf(part, "East"), fmt.Sprintf(part, "West"))
	return f
}

func (f fixture) firings(world string, after uint64) int {
	isOther := func(fact *events.Event) bool { return fact.GetTriggerFired() == nil }
	return len(slices.DeleteFunc(servicetest.Log(f.t, f.Client, world, after), isOther))
}

func TestAReplayFromAnyPointOfAVisitEndsAlike(t *testing.T) {
	stories := map[string][]string{
		"a trigger that fires once a visit": {
			enter("L", "travel"), ringBell, ringBell, leave("L"), enter("L", "shown_again"), ringBell,
		},
		"parts that follow a first arrival": {
			enter("L", "travel"), enter("East", "stream_in"), cut("East", 0), leave("East"),
			`{"shard_started": {}}`, enter("L", "travel"), enter("East", "stream_in"),
		},
		"parts that follow a return, and a mark": {
			enter("L", "travel"), enter("East", "stream_in"), enter("West", "stream_in"),
			cut("East", 0), cut("East", 100), cut("West", 100), leave("East"), leave("West"),
			`{"level": "L", "area_marked": {"name": "Vault"}}`, leave("L"),
			enter("L", "travel"), enter("East", "stream_in"), cut("East", 100), leave("East"),
			enter("West", "stream_in"), enter("East", "stream_in"),
		},
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			f := startOnAMap(t)
			var ends []uint64
			for _, event := range story {
				ends = append(ends, f.send("eu-1", event))
			}
			for _, from := range ends {
				f.checkEndsAlike(from, true)
				f.checkEndsAlike(from, false)
			}
		})
	}
}

func (f fixture) checkEndsAlike(from uint64, withShards bool) {
	target := fmt.Sprintf("from-%d-%t", from, withShards)
	const fork = `{"world_forked": {"world": "source", "at_seq": %d, "with_shards": %t}}`
	f.Write(target, servicetest.Event(f.t, fork, from, withShards))
	report := f.play(replay.Stretch{Source: "source", From: from, Until: f.head().Seq, Target: target})
	if len(report.Differing)+len(report.Lost) > 0 || f.firings(target, 0) != f.firings("source", from) {
		f.t.Errorf("%s has %d firings, and ends with %+v", target, f.firings(target, 0), report)
	}
}

func TestAForkRearmsAWaitingCheckpointsTriggerUnlessItKeepsTheShards(t *testing.T) {
	f := startOnAMap(t)
	from := f.send("eu-1", enter("L", "travel"), `{"save_blocked": {"name": "boss"}}`, useGate)
	f.send("eu-1", `{"save_unblocked": {"name": "boss"}}`)
	f.checkEndsAlike(from, true)

	stretch := f.fork(from)
	if triggers := f.state("target").Levels[0].Triggers; len(triggers) > 0 {
		t.Errorf("the fork has %v", triggers)
	}
	if report := f.play(stretch); !slices.Equal(report.Differing, []string{"L"}) {
		t.Errorf("the replay doesn't warn that L differs: %+v", report)
	}
}

// sendWithResults sends one batch whose events each log further facts, and returns the seqs before and after it.
func (f fixture) sendWithResults() (before, after uint64) {
	before = f.send("eu-1", enter("L", "travel"),
		`{"level": "L", "actor_spawned": {"actor": "Cart", "class": "Cart", "at": [500,0,0]}}`,
		`{"level": "L", "actor_spawned": {"actor": "Load", "class": "Crate", "at": [500,0,0], "parent": "Cart"}}`)
	after = f.send("eu-1", useGate, ringBell,
		`{"level": "L", "actor_moved": {"actor": "Cart", "to_level": "East"}}`, cut("West", 0))
	return before, after
}

func TestAReplayThatBeginsOrEndsWithinABatchEndsAlike(t *testing.T) {
	f := startOnAMap(t)
	before, after := f.sendWithResults()
	check := func(from, until uint64) {
		fork, err := replay.Fork(t.Context(), f.Client, "source", from, until)
		if err != nil {
			t.Fatal(err)
		}
		target := fmt.Sprintf("from-%d-until-%d", from, until)
		f.Write(target, kinds.WorldForked.New(fork))
		report := f.play(replay.Stretch{Source: "source", From: fork.AtSeq, Until: until, Target: target})
		if len(report.Differing)+len(report.Lost) > 0 {
			t.Errorf("%s, forked at seq %d, ends with %+v", target, fork.AtSeq, report)
		}
		if fork.AtSeq == after && from < after-1 {
			t.Errorf("%s has the batch's last event in its fork, and not replayed", target)
		}
	}
	for seq := before + 1; seq < after; seq++ {
		check(seq, after)
		check(before, seq)
	}
}

func TestAReplayUnderOtherRulesWarnsOfAFiringThatItsStartCutsOff(t *testing.T) {
	f := startOnAMap(t)
	before, _ := f.sendWithResults()
	used := before + 1
	stretch := f.fork(used)
	f.Write("target", servicetest.Event(t, rules, 600))
	report := f.play(stretch)
	if len(report.Lost) != 1 || report.Lost[0].FirstSeq != used+1 {
		t.Errorf("the replay doesn't say that Gate's firing at seq %d is lost: %+v", used+1, report)
	}
}
