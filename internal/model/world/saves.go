package world

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
)

// Saves is a world's slots, and what stands in the way of saving. No slot holds it.
type Saves struct {
	Slots, MemorySlots cow.Map[Name, *events.Slot]
	// Blocks stand in the order that they were set. The list is replaced rather than changed.
	Blocks []*events.SaveBlock
	// The saves that wait for the blocks to be lifted, or nil.
	WaitingCheckpoint, WaitingAutosave *events.WaitingSave
	AutosaveStopped                    bool
}

// SlotsOf returns the memory slots, or the stored ones.
func (s *Saves) SlotsOf(memory bool) *cow.Map[Name, *events.Slot] {
	if memory {
		return &s.MemorySlots
	}
	return &s.Slots
}

// SlotSavedAt returns the slot that was saved at a seq, or nil. Only a checkpoint makes two, and those are alike.
func (s *Saves) SlotSavedAt(seq uint64) *events.Slot {
	for _, memory := range []bool{false, true} {
		for _, slot := range s.SlotsOf(memory).All() {
			if slot.Seq == seq {
				return slot
			}
		}
	}
	return nil
}

// Listed returns the counts as a list of slots has them.
func (c Counts) Listed() *events.Counts {
	return &events.Counts{
		Removed: uint64(c.Removed), Changed: uint64(c.Changed), Added: uint64(c.Added), Unmatched: uint64(c.Unmatched),
		Actors: uint64(c.Actors),
	}
}

// WaitingOf returns where a waiting save of some kind is kept.
func (s *Saves) WaitingOf(kind events.SlotKind_Value) **events.WaitingSave {
	if kind == events.SlotKind_checkpoint {
		return &s.WaitingCheckpoint
	}
	return &s.WaitingAutosave
}

// Waiting lists the saves that wait, in the order that they will be made.
func (s *Saves) Waiting() []*events.WaitingSave {
	var waiting []*events.WaitingSave
	for _, save := range []*events.WaitingSave{s.WaitingCheckpoint, s.WaitingAutosave} {
		if save != nil {
			waiting = append(waiting, save)
		}
	}
	return waiting
}

// WaitingTriggers lists the triggers that have fired for the checkpoint that waits, oldest first (T3).
func (s *Saves) WaitingTriggers() []*events.TriggerName {
	save := s.WaitingCheckpoint
	if save.GetTrigger() == "" {
		return save.GetReplaced()
	}
	return append(slices.Clip(save.Replaced), &events.TriggerName{Level: save.Level, Trigger: save.Trigger})
}
