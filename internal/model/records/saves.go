package records

import (
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// saves are a world's slots, and what stands in the way of saving. The slots verb lists them.
type saves struct {
	// They do follow renames, but that reads designs and may fail, so [Rename] calls renameSaves itself.
	notRenamed
	notShown
	notRestored
}

func (saves) owns() []string {
	return []string{"Slots", "MemorySlots", "Blocks", "WaitingCheckpoint", "WaitingAutosave", "AutosaveStopped"}
}

// fork takes none: a slot names a seq of the other world, and a block one of its shards.
func (saves) fork(_, _ *world.World) {}

func (saves) write(from *world.World, into *stored.Snapshot) {
	for _, slot := range from.Slots.All() {
		into.Slots = append(into.Slots, slot)
	}
	for _, slot := range from.MemorySlots.All() {
		into.MemorySlots = append(into.MemorySlots, slot)
	}
	into.Blocks = from.Blocks
	into.Waiting = from.Waiting()
	into.AutosaveStopped = from.AutosaveStopped
}

func (saves) read(r *Reader, from *stored.Snapshot) error {
	w := r.World
	for _, slot := range from.Slots {
		cow.Set(&w.Slots, w.Owner, world.Name(slot.Slot), slot)
	}
	for _, slot := range from.MemorySlots {
		cow.Set(&w.MemorySlots, w.Owner, world.Name(slot.Slot), slot)
	}
	for _, save := range from.Waiting {
		*w.WaitingOf(save.Kind) = save
	}
	w.Blocks = from.Blocks
	w.AutosaveStopped = from.AutosaveStopped
	return nil
}

// reset drops the saves that wait, since the state that they were for is gone.
func (saves) reset(w *world.World, _ EpochEnd) {
	w.WaitingCheckpoint = nil
	w.WaitingAutosave = nil
}
