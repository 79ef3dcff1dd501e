// Package slots decides and folds saves and what replaces a world's state: loads, wipes and new cycles (V1 to V4, T2 to T4, L4, A12).
package slots

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/updates"
)

func init() {
	batch.Register(kinds.SlotSaved, batch.Rule[*events.SlotSaved]{Decide: decideSave, Fold: foldSave})
	batch.Register(kinds.SlotDeleted, batch.Rule[*events.SlotDeleted]{Decide: decideDeletion, Fold: foldDeletion})
}

const tooManySlots = "the world has %d slots; delete some, or save over one"

// decideSave decides a direct slot_saved.
func decideSave(b *batch.Batch, e *events.SlotSaved) error {
	switch blocks := b.World.Blocks; {
	case len(blocks) > 0:
		return b.Skip(events.SaveBlocked, "the save block %q of shard %s stands; save once it is lifted, or ask for a checkpoint, which waits",
			blocks[0].Name, blocks[0].Shard)
	case !hasRoom(b.World, e.Slot, e.Memory):
		return b.Skip(events.TooManySlots, tooManySlots, events.MaxSlots)
	}
	mapName, err := mapInPlay(b)
	if err != nil {
		return err
	}
	e.Map = mapName
	levels.TimeRemovals(b, b.Event)
	return b.Keep()
}

func hasRoom(w *world.World, slot string, memory bool) bool {
	slots := w.SlotsOf(memory)
	return slots.Len() < events.MaxSlots || slots.Has(world.Name(slot))
}

// foldSave folds a slot_saved. A slot is only a name for this seq, so a save costs
// by what has changed since the last one.
func foldSave(f batch.Fact, e *events.SlotSaved) error {
	levels.Timed(f.World, f.Event) // A slot holds the times that its save gave.
	if err := sweep(f.World, e.DropsDesigned); err != nil {
		return err
	}
	slot := &events.Slot{
		Slot: e.Slot, Kind: cmp.Or(e.Kind, events.SlotKind_manual), Checkpoint: e.Checkpoint, Location: e.Location, Reason: e.Reason,
		Seq: f.World.Seq, Time: timestamppb.New(time.UnixMicro(f.World.Time)), PlayTime: new(f.World.Clocks.Play), GameTime: f.World.Clocks.GameTime(),
		Map: e.Map, Counts: f.World.Counts.Listed(),
	}
	if e.Memory || e.Kind == events.SlotKind_checkpoint {
		cow.Set(&f.World.MemorySlots, f.World.Owner, world.Name(e.Slot), slot)
	}
	if !e.Memory {
		cow.Set(&f.World.Slots, f.World.Owner, world.Name(e.Slot), slot)
		f.World.LastSave = slot.PlayTime
	}
	if e.Kind != events.SlotKind_unspecified {
		*f.World.WaitingOf(e.Kind) = nil
	}
	return nil
}

// sweep drops what a save doesn't keep.
func sweep(w *world.World, dropsDesigned bool) error {
	swept := w.Unswept.Keys()
	for _, level := range swept {
		if err := updates.DropUnmatched(w, string(level), dropsDesigned); err != nil {
			return err
		}
	}
	if w.Counts.Untimed == 0 {
		w.Unswept = cow.Map[world.Name, struct{}]{}
	}
	// A save of the first release leaves what equals the design, for a later one to drop.
	for _, level := range swept {
		if w.Levels.Has(level) && !w.IsPruned(string(level)) {
			w.MarkUnswept(string(level))
		}
	}
	return nil
}

// Find returns a slot, or gives the issue and returns nil.
func Find(b *batch.Batch, name string, memory bool) *events.Slot {
	slot := b.World.SlotsOf(memory).At(world.Name(name))
	if slot == nil {
		_ = b.Skip(events.SlotNotFound, "there is no slot %q; `coppice slots` lists the stored ones, and memory slots have names of their own", name)
	}
	return slot
}

// decideDeletion decides a slot_deleted.
func decideDeletion(b *batch.Batch, e *events.SlotDeleted) error {
	if Find(b, e.Slot, e.Memory) == nil {
		return nil
	}
	return b.Keep()
}

func foldDeletion(f batch.Fact, e *events.SlotDeleted) error {
	cow.Delete(f.World.SlotsOf(e.Memory), f.World.Owner, world.Name(e.Slot))
	return nil
}
