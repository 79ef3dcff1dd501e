package shard_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func worldRecord(key, data string) *events.Event {
	return &events.Event{Body: &events.Event_GameRecordSet{GameRecordSet: &events.GameRecord{Key: key, Data: []byte(data), Drop: data == ""}}}
}

func TestAWatcherGetsAnotherShardsEngineStateWhole(t *testing.T) {
	w := startService(t).newWorld(t)
	w.write(&events.Event{Level: "Forest", Body: &events.Event_DesignSet{DesignSet: &events.DesignSet{Design: &events.Design{Actors: []*events.Actor{{
		Name:     "Gate",
		Handlers: &events.Handlers{Timelines: new(events.TimelinesHandler)},
		Targets:  &events.Targets{Timelines: []*events.TimelineTarget{{Name: "Swing", Length: 10}}},
	}}}}}})
	watcher, player := w.open(shard.Options{Shard: "eu-1"}), w.open(shard.Options{Shard: "eu-2"})
	state, err := watcher.Load(t.Context(), "Forest")
	check(t, err)

	swing := func(at float64, change *events.TimelineState) *events.Event {
		change.Actor, change.Component = "Gate", "Swing"
		return &events.Event{Level: "Forest", PlayTime: &at, Body: &events.Event_TimelineChanged{TimelineChanged: change}}
	}
	_, err = player.Write(t.Context(), swing(5, &events.TimelineState{Playing: new(true)}), swing(8, &events.TimelineState{Rate: new(2.0)}), worldRecord("moon", "full"))
	check(t, err)

	want := []*events.Event{
		swing(5, &events.TimelineState{Playing: new(true), Position: new(0.0), AsOf: new(5.0)}),
		swing(8, &events.TimelineState{Playing: new(true), Position: new(3.0), Rate: new(2.0), AsOf: new(8.0)}),
		worldRecord("moon", "full"),
	}
	var got []*events.Event
	for event, err := range watcher.Watch(t.Context(), state) {
		check(t, err)
		if got = append(got, event); len(got) == len(want) {
			break
		}
	}
	if diff := cmp.Diff(want, got, protocmp.Transform(), protocmp.IgnoreFields(new(events.Event), "seq", "time", "shard", "batch_id")); diff != "" {
		t.Error(diff)
	}
}

func TestTheWorldsGameRecordsGoWithItsState(t *testing.T) {
	w := newForest(t, 1)
	w.write(&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{
		WorldHandlers: []*events.WorldHandler{{Key: "quests", Timing: events.ApplyTiming_before_begin_play}},
	}}})
	c := w.open(shard.Options{Shard: "eu-1"})
	wantLoaded := func(after string, want ...*events.GameRecord) {
		t.Helper()
		state, err := c.Load(t.Context(), "Forest")
		check(t, err)
		if diff := cmp.Diff(want, state.GameRecords, protocmp.Transform()); diff != "" {
			t.Errorf("after %s: %s", after, diff)
		}
	}
	load := func() {
		w.write(&events.Event{Body: &events.Event_SlotLoaded{SlotLoaded: &events.SlotLoaded{Slot: "a"}}})
	}
	moon := &events.GameRecord{Key: "moon", Data: []byte("full")}
	quests := &events.GameRecord{Key: "quests", Data: []byte("\x00\xff"), Timing: events.ApplyTiming_before_begin_play}

	w.write(worldRecord("quests", "\x00\xff"), worldRecord("moon", "new"), worldRecord("moon", "full"),
		&events.Event{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: "a"}}}, worldRecord("quests", ""))
	wantLoaded("a drop", moon)
	load()
	w.stop()
	w.start()
	wantLoaded("a load and a restart", moon, quests)
	w.write(&events.Event{Body: &events.Event_CycleStarted{CycleStarted: new(events.CycleStarted)}})
	wantLoaded("a new cycle")
	load()
	w.write(wipe())
	wantLoaded("a wipe")
}
