package slots

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/updates"
)

func init() {
	batch.Register(kinds.SlotLoaded, batch.Rule[*events.SlotLoaded]{Decide: load, Fold: foldLoad})
	batch.Register(kinds.WorldWiped, batch.Rule[*events.WorldWiped]{
		Decide: batch.AsSent[*events.WorldWiped],
		Fold:   foldWipe,
	})
	batch.Register(kinds.CycleStarted, batch.Rule[*events.CycleStarted]{
		Decide: startCycle,
		Fold:   foldCycle,
	})
}

// load decides a slot_loaded.
func load(b *batch.Batch, e *events.SlotLoaded) error {
	slot := Find(b, e.Slot, e.Memory)
	if slot == nil {
		return nil
	}
	saved, err := b.Source.StateAt(slot.Seq)
	if err != nil {
		return err
	}
	e.SavedSeq, e.PlayTime, e.GameTime = slot.Seq, slot.PlayTime, slot.GameTime
	e.Detaches = saved.HasAttachments()
	e.Patches = slot.Patches
	e.Map = slot.Map
	b.Receipt.Map = slot.Map
	levels.TimeRestored(b, saved)
	return b.Keep()
}

func foldLoad(f batch.Fact, e *events.SlotLoaded) error {
	return BringBack(f, e.SavedSeq, e.Detaches)
}

// BringBack folds a slot_loaded or a world_rewound: the saved state returns, and the levels in play are built (V2).
func BringBack(f batch.Fact, savedSeq uint64, detaches bool) error {
	w := f.World
	saved, err := f.Source.StateAt(savedSeq)
	if err == nil && f.PlayheadsAt != nil {
		saved, err = records.Settled(saved, w)
	}
	if err != nil {
		return err
	}
	before := w.Freeze()
	if err := updates.CatchUp(w, saved, f.GetSlotLoaded().GetPatches(), detaches); err != nil {
		return err
	}
	records.BeginEpoch(w, records.Replaced)
	for _, name := range w.Levels.Keys() {
		if w.Present.Has(name) {
			continue
		}
		if build, err := mayChangeInBuild(w, string(name)); err != nil {
			return err
		} else if build {
			levels.Owe(w, string(name), world.Build{Kind: world.Fresh})
		}
	}
	for key, presence := range w.Present.All() {
		switch name := string(key); {
		case len(presence.Shards) > 0:
			levels.Owe(w, name, world.Build{Kind: world.Fresh})
		case !w.Levels.Has(key):
		case before.Level(name).Changed != w.Level(name).Changed || before.Level(name).AfterLoad == world.LoadChangedRecords:
			w.EditLevel(name).AfterLoad = world.LoadChangedRecords
		default:
			w.EditLevel(name).AfterLoad = world.LoadKeptRecords
		}
	}
	return nil
}

// mayChangeInBuild spares a load the builds of never-entered levels that have nothing to regrow or reset.
func mayChangeInBuild(w *world.World, name string) (bool, error) {
	for _, table := range w.Level(name).Tables.All() {
		if counts := table.Counts(); counts.Removed+counts.Unmatched > 0 {
			return true, nil
		}
	}
	mapName, err := w.Manifest.MapOf(name)
	for _, host := range []string{name, mapName} {
		for _, area := range w.Level(host).Areas.All() {
			if area.Mark != 0 {
				return true, err
			}
		}
	}
	return false, err
}

// foldWipe folds a world_wiped (L4).
func foldWipe(f batch.Fact, _ *events.WorldWiped) error {
	f.World.Saved = world.Saved{Clocks: world.Clocks{}.WithRealOf(f.World.Clocks)}
	records.BeginEpoch(f.World, records.Replaced)
	return nil
}

// startCycle decides a cycle_started. A never area may keep a trigger whose checkpoint still waits, so
// that is rearmed. This comes first, since the cycle resets only what is older than itself.
func startCycle(b *batch.Batch, _ *events.CycleStarted) error {
	if len(b.World.WaitingTriggers()) > 0 {
		if err := drop(b, b.World.WaitingCheckpoint); err != nil {
			return err
		}
	}
	return b.Keep()
}

// foldCycle folds a cycle_started. Every level owes a build, even one that is
// away: what a new cycle keeps is for the compactor to decide (A12).
func foldCycle(f batch.Fact, e *events.CycleStarted) error {
	records.BeginEpoch(f.World, records.NewCycle)
	for _, name := range f.World.Levels.Keys() {
		build := world.Build{Kind: world.Cycle}
		if e.Map != "" && e.Map == cmp.Or(e.Opens, e.Map) {
			mapName, err := f.World.Manifest.MapOf(string(name))
			if err != nil {
				return err
			}
			build.Reopened = mapName == e.Map
		}
		levels.Owe(f.World, string(name), build)
	}
	return nil
}
