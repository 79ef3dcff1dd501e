package projection

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/updates"
)

// Position is where a page of state begins. The zero Position is the start.
type Position = records.Position

// View lists what differs from the design in some levels of a frozen world. It
// begins at from and stops soon after budget bytes of protobuf. next is nil on
// the last page. The result shares memory with the world.
func View(w *world.World, source Source, levels []string, from Position, budget int) (page *events.State, next *Position, err error) {
	return records.Show(w, source.Designs(), records.Listing{Levels: levels}, from, budget)
}

// UnderToday returns the state saved at an earlier seq of a frozen world as a
// load would find it: under today's names, design and rules (U7), before any build.
func UnderToday(today *world.World, source Source, savedSeq uint64) (*world.World, error) {
	return SlotUnderToday(today, source, &events.Slot{Seq: savedSeq})
}

// SlotUnderToday is [UnderToday] for one of the world's slots, with its mends (V7).
func SlotUnderToday(today *world.World, source Source, slot *events.Slot) (*world.World, error) {
	saved, err := source.StateAt(slot.Seq)
	if err != nil {
		return nil, err
	}
	return updates.UnderToday(today, saved, slot.Patches)
}

// NamesToday returns the present level and names of a table, given those that it had after a number of the world's updates (U6).
func NamesToday(w *world.World, updatesThen int, level string, id world.TableID) (string, world.TableID, error) {
	return records.NamesToday(w, updatesThen, level, id)
}
