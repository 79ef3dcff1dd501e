// Package slots decides and folds saves and what replaces a world's state: loads, wipes and new cycles (V1 to V4, T2 to T4, L4, A12).
package slots

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/updates"
)

const tooManySlots = "the world has %d slots; delete some, or save over one"

// Save decides a direct slot_saved.
func Save(b *batch.Batch, e *events.SlotSaved) error {
	switch blocks := b.World.Blocks; {
	case len(blocks) > 0:
		return b.Skip(events.SaveBlocked, "the save block %q of shard %s stands; save once it is lifted, or ask for a checkpoint, which waits",
			blocks[0].Name, blocks[0].Shard)
	case !hasRoom(b.World, e.Slot, e.Memory):
		return b.Skip(events.TooManySlots, tooManySlots, events.MaxSlots)
	}
	levels.TimeRemovals(b, b.Event)
	return b.Keep()
}

func hasRoom(w *world.World, slot string, memory bool) bool {
	slots := w.SlotsOf(memory)
	return slots.Len() < events.MaxSlots || slots.Has(world.Name(slot))
}

// Saved folds a slot_saved. A slot is only a name for this seq, so a save costs
// by what has changed since the last one.
func Saved(w *world.World, e *events.SlotSaved) error {
	if err := sweep(w); err != nil {
		return err
	}
	slot := &events.Slot{
		Slot: e.Slot, Kind: cmp.Or(e.Kind, events.SlotKind_manual), Checkpoint: e.Checkpoint, Location: e.Location, Reason: e.Reason,
		Seq: w.Seq, Time: timestamppb.New(time.UnixMicro(w.Time)), PlayTime: new(w.Clocks.Play), GameTime: w.Clocks.GameTime(),
		Counts: &events.Counts{
			Removed: uint64(w.Counts.Removed), Changed: uint64(w.Counts.Changed),
			Added: uint64(w.Counts.Added), Unmatched: uint64(w.Counts.Unmatched), Actors: uint64(w.Counts.Actors),
		},
	}
	if e.Memory || e.Kind == events.SlotKind_checkpoint {
		w.MemorySlots.Set(w.Owner, world.Name(e.Slot), slot)
	}
	if !e.Memory {
		w.Slots.Set(w.Owner, world.Name(e.Slot), slot)
		w.LastSave = slot.PlayTime
	}
	if e.Kind != events.SlotKind_unspecified {
		*w.WaitingOf(e.Kind) = nil
	}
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
func find(b *batch.Batch, name string, memory bool) *events.Slot {
	slot := b.World.SlotsOf(memory).At(world.Name(name))
	if slot == nil {
		_ = b.Skip(events.SlotNotFound, "there is no slot %q; `coppice slots` lists the stored ones, and memory slots have names of their own", name)
	}
	return slot
}

// Delete decides a slot_deleted.
func Delete(b *batch.Batch, e *events.SlotDeleted) error {
	if find(b, e.Slot, e.Memory) == nil {
		return nil
	}
	return b.Keep()
}
