package handlers_test

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

// foldAsReleased folds a fact as the first release logged it, without playheads_at or drops_designed.
func foldAsReleased(t *testing.T, w *worldtest.World, shard string, fact *events.Event) {
	t.Helper()
	if err := projection.Fold(w.World, w, &stored.Record{Shard: shard, Time: w.Time}, fact); err != nil {
		t.Fatal(err)
	}
}

func TestAReleasedDepartureStopsNoPlayhead(t *testing.T) {
	w := playingRadios(t, 1)
	shard := w.Present.At(level).Shards[0]
	left := kinds.LevelLeft.New(new(events.LevelLeft))
	left.Level = level
	foldAsReleased(t, w, shard, left)
	tick(w)
	if got := loaded(t, w).Actors[0].Engine.Audio[0].GetPosition(); got != 1 {
		t.Errorf("the sound is at %g s, want 1 s", got)
	}
}

func TestAReleasedSaveLeavesWhatEqualsTheDesignToTheNextSave(t *testing.T) {
	w := withProp(t, &events.Targets{Materials: []*events.MaterialTarget{{Name: "Body", CustomData: []float32{1}}}})
	// A rollback can bring back a record from the time of another design.
	engine := &events.EngineState{Materials: []*events.MaterialState{{Component: "Body", CustomData: []float32{1}}}}
	restored := kinds.ActorRestored.New(&events.ActorRestored{State: &events.ActorState{Actor: "Prop", Engine: engine}})
	restored.Level = level
	foldAsReleased(t, w, "desk", restored)

	foldAsReleased(t, w, "desk", kinds.SlotSaved.New(&events.SlotSaved{Slot: "a"}))
	if w.Counts.Actors != 1 {
		t.Fatal("a save without drops_designed dropped the record")
	}
	save(w)
	if w.Counts.Actors != 0 {
		t.Error("the next save kept the record")
	}
}
