package world

import "github.com/coppice/coppice/events"

// ValuesOf returns the named values of a player or, without one, of an actor, its designed ones included.
func (w *World) ValuesOf(level, actor, player string) (Values, error) {
	if player != "" {
		return w.PlayerState(player).Values, nil
	}
	found, err := w.FindActor(level, actor)
	return Values(found.Described().GetValues()).With(found.State().GetValues()), err
}

// PatchBytes returns the size of some patches in protobuf.
func PatchBytes(patches []*events.SlotPatch) int { return (&events.Slot{Patches: patches}).SizeVT() }

// MendBytes returns the size of all slots' patches.
func (s *Saves) MendBytes() int {
	bytes := 0
	for _, memory := range []bool{false, true} {
		for _, slot := range s.SlotsOf(memory).All() {
			bytes += PatchBytes(slot.Patches)
		}
	}
	return bytes
}
