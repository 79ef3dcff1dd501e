package replay_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/replay"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const (
	rules  = `{"rules_set": {"instances": {"regrow_after": %d}, "handlers": {"audio": {}}}}`
	design = `{"level": "L", "design_set": {"design": {
	  "actors": [
	    {"name": "F", "components": [{"name": "P", "mesh": "Pine", "instances": [{"at": [0,0,0]}, {"at": [100,0,0]}, {"at": [200,0,0]}, {"at": [%d,0,0]}]}]},
	    {"name": "Hall", "targets": {"audio": [{"name": "Music", "asset": {"name": "Theme", "length": 180}}]}}],
	  "areas": [{"name": "Glade", "resets": "on_revisit", "shapes": [{"sphere": {"center": [0,0,0], "radius": 120}}]}],
	  "triggers": [{"name": "Gate", "action": "checkpoint", "shapes": [{"sphere": {"center": [0,0,0], "radius": 9}}]}]}}}`
)

type fixture struct {
	*servicetest.Service
	t *testing.T
}

func start(t *testing.T) fixture {
	f := fixture{servicetest.Start(t, ingest.Options{}), t}
	f.Write("source", servicetest.Event(t, rules, 60), servicetest.Event(t, design, 300))
	return f
}

// send writes to the source in its present epoch, and returns its seq afterwards.
func (f fixture) send(shard string, texts ...string) uint64 {
	f.t.Helper()
	batch := &events.Batch{Shard: shard, Settle: true, Epoch: &f.head().Epoch}
	for _, text := range texts {
		batch.Events = append(batch.Events, servicetest.Event(f.t, "%s", text))
	}
	if _, err := f.Client.Write(f.t.Context(), "source", batch); err != nil {
		f.t.Fatal(err)
	}
	servicetest.AwaitDecided(f.t, f.Client, "source")
	return f.head().Seq
}

func (f fixture) head() *events.History {
	head, err := f.Client.Read(f.t.Context(), "source", &events.ReadRequest{Limit: 1})
	if err != nil {
		f.t.Fatal(err)
	}
	return head
}

func (f fixture) fork(from uint64) replay.Stretch {
	f.Write("target", servicetest.Event(f.t, `{"world_forked": {"world": "source", "at_seq": %d}}`, from))
	return replay.Stretch{Source: "source", From: from, Until: f.head().Seq, Target: "target"}
}

func (f fixture) play(s replay.Stretch) replay.Report {
	f.t.Helper()
	report, err := replay.Play(f.t.Context(), f.Client, s)
	if err != nil {
		f.t.Fatal(err)
	}
	return report
}

// state leaves out what counts a world's own log, and the announcement of its latest build.
func (f fixture) state(world string) *events.State {
	state, err := f.Client.State(f.t.Context(), world, &events.StateRequest{Level: "L"})
	if err != nil {
		f.t.Fatal(err)
	}
	state.Seq, state.Epoch, state.Levels[0].ResetAreas = 0, 0, nil
	return state
}

// doings lists who saved, fired and felled.
func (f fixture) doings(world string, after uint64) (list []string) {
	for _, e := range servicetest.Log(f.t, f.Client, world, after) {
		if slices.Contains([]string{"slot_saved", "trigger_fired", "instance_removed"}, e.Type()) {
			list = append(list, fmt.Sprint(e.Shard, " ", e.Player, " ", e.Type(), " ", e.GetSlotSaved().GetSlot()))
		}
	}
	return list
}

// move is one random thing that a shard may send, whether or not it will apply.
func move(r *rand.Rand, step int) string {
	key := fmt.Sprintf(`"actor": "F", "component": "P", "at": [%d,0,0]`, 100*r.IntN(4))
	inLevel := []string{
		`"instance_removed": {` + key + `}`,
		`"instance_removed": {` + key + `, "added": true}`,
		`"instance_added": {` + key + `}`,
		fmt.Sprintf(`"instance_changed": {%s, "added": %t, "to": [%d,0,0]}`, key, r.IntN(2) == 0, 100*r.IntN(4)),
		`"level_entered": {}`, `"level_entered": {}`, `"level_left": {}`,
		`"actor_spawned": {"actor": "Cart", "class": "Cart", "at": [500,0,0]}`,
		`"actor_spawned": {"actor": "Load", "class": "Crate", "at": [50,0,0], "parent": "Cart"}`,
		fmt.Sprintf(`"actor_changed": {"actor": "Cart", "to": [%d,0,0]}`, 9*step),
		`"actor_destroyed": {"actor": "Cart"}`,
		`"sound_changed": {"actor": "Hall", "component": "Music", "playback": "playing"}`,
		`"sound_changed": {"actor": "Hall", "component": "Music", "playback": "paused"}`,
		`"trigger_entered": {"trigger": "Gate", "pawn": "x"}`, `"trigger_left": {"trigger": "Gate", "pawn": "x"}`,
		`"autosave_requested": {"reason": "door", "ignore_gap": true}`,
	}
	anywhere := []string{
		fmt.Sprintf(`"clock_advanced": {"play_time": %d}`, 4*step), `"checkpoint_requested": {"checkpoint": "c"}`,
		`"save_blocked": {"name": "fight"}`, `"save_unblocked": {"name": "fight"}`, `"save_unblocked": {"name": "fight"}`,
	}
	if r.IntN(3) == 0 {
		return "{" + anywhere[r.IntN(len(anywhere))] + "}"
	}
	return fmt.Sprintf(`{"level": "L", "player": "p%d", %s}`, r.IntN(3), inLevel[r.IntN(len(inLevel))])
}

func TestTheSameRulesEndInTheSameState(t *testing.T) {
	long.Test(t)
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f, r := start(t), rand.New(rand.NewPCG(seed, 0))
			var from uint64
			for step := range 70 {
				shard := fmt.Sprint("eu-", r.IntN(2))
				switch seq := f.send(shard, move(r, step), move(r, step)); step {
				case 20:
					from = seq
				case 30:
					f.send(shard, `{"slot_saved": {"slot": "a"}}`)
				case 40:
					f.send(shard, fmt.Sprintf(design, 302))
				case 50:
					f.send(shard, `{"slot_loaded": {"slot": "a"}}`)
				}
			}
			report := f.play(f.fork(from))
			if len(report.Lost) > 0 || report.Played < 30 || report.Derived == 0 || report.Through != f.head().Seq {
				t.Errorf("got %+v", report)
			}
			if diff := cmp.Diff(f.state("source"), f.state("target"), protocmp.Transform()); diff != "" {
				t.Error(diff)
			}
			// The fork has no autosave slots, so their numbers may differ.
			sameSave := cmp.Transformer("unnumbered", func(s string) string { return s[:len(s)-1] })
			if diff := cmp.Diff(f.doings("source", from), f.doings("target", 0), sameSave); diff != "" {
				t.Error(diff)
			}
		})
	}
}

const fell = `{"level": "L", "player": "p", "instance_removed": {"actor": "F", "component": "P", "at": [200,0,0]}}`

func TestOtherRulesDecideAnew(t *testing.T) {
	f := start(t)
	f.send("eu-1", fell, `{"clock_advanced": {"play_time": 100}}`)
	stretch := f.fork(2)
	f.Write("target", servicetest.Event(t, rules, 1000))
	f.play(stretch)
	if source, target := f.state("source").Levels[0], f.state("target").Levels[0]; len(source.Components) != 0 || len(target.Components) != 1 {
		t.Errorf("the tree should have regrown only in the source; got %v and %v", source, target)
	}
}

func TestWhatCannotBeCarriedOverIsNamed(t *testing.T) {
	f := start(t)
	from := f.send("eu-1", `{"slot_saved": {"slot": "early"}}`)
	f.send("eu-1", fell)
	f.send("eu-1", `{"slot_loaded": {"slot": "early"}}`)
	f.send("ana", `{"world_rewound": {"to_seq": 2, "reason": "r"}}`)
	f.send("eu-1", fell)
	report := f.play(f.fork(from))
	if len(report.Lost) != 2 || report.Lost[0].FirstSeq != from+2 || report.Lost[1].What != "a rewind" ||
		len(report.Issues) != 1 || report.Issues[0].What != events.AlreadyRemoved {
		t.Errorf("got %+v", report)
	}
}

func TestBatchesArePacedByTheirLoggedTimes(t *testing.T) {
	f := start(t)
	for n := range 3 {
		f.send("eu-1", fmt.Sprintf(`{"slot_saved": {"slot": "a%d"}}`, n), `{"slot_saved": {"slot": "b"}}`)
	}
	log, stretch, interrupted := servicetest.Log(t, f.Client, "source", 2), f.fork(2), errors.New("interrupted")
	var got []time.Duration
	stretch.Pace = func(_ context.Context, elapsed time.Duration) error {
		if got = append(got, elapsed); len(got) == 3 {
			return interrupted
		}
		return nil
	}
	report, err := replay.Play(t.Context(), f.Client, stretch)
	since := func(i int) time.Duration { return log[i].Time.AsTime().Sub(log[0].Time.AsTime()) }
	if !errors.Is(err, interrupted) || !slices.Equal(got, []time.Duration{0, since(2), since(4)}) || report.Through != 6 || report.Played != 4 {
		t.Errorf("got %v, %+v and %v", got, report, err)
	}
}

func TestAnAutosaveAfterATriggersDroppedOneIsAskedForAgain(t *testing.T) {
	f := start(t)
	f.send("eu-1",
		`{"level": "L", "trigger_placed": {"name": "Door", "action": "autosave", "trigger_on_overlap": false}}`,
		`{"checkpoint_requested": {}}`,
		`{"level": "L", "player": "ann", "trigger_used": {"trigger": "Door"}}`,
		`{"level": "L", "player": "ann", "play_time": 1, "autosave_requested": {"reason": "boss", "ignore_gap": true}}`)
	f.play(f.fork(2))
	want := f.doings("source", 2)
	if diff := cmp.Diff(want, f.doings("target", 1)); diff != "" || want[len(want)-1] != "eu-1 ann slot_saved autosave_1" {
		t.Errorf("the source has %q, and the replay differs: %s", want, diff)
	}
}
