// Package slots decides and folds saves, loads and wipes (V1, V2, L4).
package slots

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/cow"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/turn"
	"github.com/coppice/coppice/projection/internal/updates"
)

// Save decides a slot_saved.
func Save(t *turn.Turn) error {
	levels.TimeRemovals(t)
	return t.Keep()
}

// Saved folds a slot_saved. A slot is only a name for this seq, so a save costs
// by what has changed since the last one.
func Saved(w *world.World, e *events.SlotSaved) error {
	if err := sweep(w); err != nil {
		return err
	}
	w.Slots.Set(w.Owner, world.Name(e.Slot), &events.Slot{
		Slot: e.Slot, Kind: events.SlotKind_manual, Seq: w.Seq, Time: timestamppb.New(time.UnixMicro(w.Time)),
		PlayTime: new(w.Clocks.Play), GameTime: w.Clocks.GameTime(),
		Counts: &events.Counts{
			Removed: uint64(w.Counts.Removed), Changed: uint64(w.Counts.Changed),
			Added: uint64(w.Counts.Added), Unmatched: uint64(w.Counts.Unmatched),
		},
	})
	return nil
}

// sweep drops what a save doesn't keep.
func sweep(w *world.World) error {
	for _, level := range w.Unswept.Keys() {
		if err := updates.DropUnmatched(w, string(level)); err != nil {
			return err
		}
	}
	if w.Counts.Untimed == 0 {
		w.Unswept = cow.Map[world.Name, struct{}]{}
	}
	return nil
}

// find returns a slot, or gives the issue and returns nil.
func find(t *turn.Turn, name string) *events.Slot {
	slot := t.World.Slots.At(world.Name(name))
	if slot == nil {
		_ = t.Skip(events.SlotNotFound, "there is no slot %q; `coppice slots` lists them", name)
	}
	return slot
}

// Delete decides a slot_deleted.
func Delete(t *turn.Turn, e *events.SlotDeleted) error {
	if find(t, e.Slot) == nil {
		return nil
	}
	return t.Keep()
}

// Load decides a slot_loaded.
func Load(t *turn.Turn, e *events.SlotLoaded) error {
	slot := find(t, e.Slot)
	if slot == nil {
		return nil
	}
	saved, err := t.Source.StateAt(slot.Seq)
	if err != nil {
		return err
	}
	e.SavedSeq, e.PlayTime, e.GameTime = slot.Seq, slot.PlayTime, slot.GameTime
	if saved.Counts.Untimed > 0 && t.World.Rules.ResetClock() == events.Clock_play_time {
		t.Event.TimedAt = slot.PlayTime
	}
	return t.Keep()
}

// Loaded folds a slot_loaded: the saved state returns, and the levels in play are built (V2).
func Loaded(w *world.World, source turn.Source, e *events.SlotLoaded) error {
	saved, err := source.StateAt(e.SavedSeq)
	if err != nil {
		return err
	}
	if err := updates.CatchUp(w, saved); err != nil {
		return err
	}
	w.Epoch++
	for _, name := range w.Levels.Keys() {
		if level := w.Level(string(name)); !w.Present.Has(name) && mayChangeInBuild(level) {
			levels.Owe(w, string(name), world.Build{Kind: world.Fresh})
		}
	}
	for name, presence := range w.Present.All() {
		if len(presence.Shards) > 0 {
			levels.Owe(w, string(name), world.Build{Kind: world.Fresh})
		} else if w.Levels.Has(name) {
			w.EditLevel(string(name)).AfterLoad = true
		}
	}
	return nil
}

// mayChangeInBuild spares a load the builds of never-entered levels that have nothing to regrow or reset.
func mayChangeInBuild(level *world.Level) bool {
	for _, table := range level.Tables.All() {
		if counts := table.Counts(); counts.Removed+counts.Unmatched > 0 {
			return true
		}
	}
	for _, area := range level.Areas.All() {
		if area.Mark != 0 {
			return true
		}
	}
	return false
}

// Wiped folds a world_wiped (L4).
func Wiped(w *world.World) {
	w.Saved = world.Saved{}
	w.Epoch++
}
