package shard_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func (w *world) placeTrigger(trigger *events.Trigger) {
	trigger.Shapes = aroundOrigin()
	w.write(&events.Event{Level: "Forest", Body: &events.Event_TriggerPlaced{TriggerPlaced: trigger}})
}

func use(trigger string) *events.Event {
	used := &events.TriggerTouched{Trigger: trigger, Local: true}
	return &events.Event{Level: "Forest", Player: "p7", Body: &events.Event_TriggerUsed{TriggerUsed: used}}
}

func TestEachCallGetsItsOwnTriggerResults(t *testing.T) {
	w := newForest(t, 3)
	w.placeTrigger(&events.Trigger{Name: "Bridge", Preset: events.TriggerPreset_checkpoint_volume})
	c := w.open(shard.Options{Shard: "a"})

	// The service refuses this one, so the calls after it go in a request that begins mid-batch.
	unstaged := &events.ComponentSynced{Actor: "Foliage", Component: "Pines", Staged: w.newWorld(t).push("Forest", row(1))}
	calls := []struct {
		list    []*events.Event
		want    []*events.TriggerResult
		refused bool
	}{
		{list: []*events.Event{fell(0)}},
		{list: []*events.Event{fell(1), use("Bridge")}, want: []*events.TriggerResult{{Index: 1, Fired: new(true)}}},
		{list: []*events.Event{{Level: "Forest", Body: &events.Event_ComponentSynced{ComponentSynced: unstaged}}}, refused: true},
		{list: []*events.Event{fell(2)}},
		{list: []*events.Event{use("Bridge"), plant(0), use("Ford")}, want: []*events.TriggerResult{
			{Index: 0, Fired: new(false), Why: events.NotFired_already_triggered},
			{Index: 2, Fired: new(false), Why: events.NotFired_not_found},
		}},
		{list: []*events.Event{plant(1)}},
	}
	w.stop() // The calls gather while nothing answers.
	pendings := make([]shard.Pending, len(calls))
	for i, call := range calls {
		var err error
		pendings[i], err = c.Submit(t.Context(), call.list...)
		check(t, err)
	}
	w.start()
	for range 2 { // Asking must not use up or renumber the batch's results.
		for i, call := range calls {
			receipt, err := pendings[i].Wait(t.Context())
			if diff := cmp.Diff(call.want, receipt.GetTriggers(), protocmp.Transform()); diff != "" || (err != nil) != call.refused {
				t.Errorf("call %d gave error %v and results (-want +got):\n%s", i, err, diff)
			}
		}
	}
}

func TestADedicatedShardHasNoLocalPlayers(t *testing.T) {
	w := newForest(t, 1)
	w.placeTrigger(&events.Trigger{Name: "Shrine", Action: events.TriggerAction_open_slot_screen, Takes: events.Takes_local_players})
	for _, dedicated := range []bool{false, true} {
		c := w.open(shard.Options{Shard: "a"})
		check(t, c.Start(t.Context(), &events.ShardStarted{Dedicated: dedicated}))
		receipt, err := c.Write(t.Context(), use("Shrine"))
		check(t, err)
		if receipt.Triggers[0].GetFired() == dedicated {
			t.Errorf("with dedicated %t, got %v", dedicated, receipt)
		}
	}
}
