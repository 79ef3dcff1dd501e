package things

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// UnderToday returns an earlier state of a world as a load would find it today (U7). Both are frozen.
// slot is the one that holds that state, and may have mends, or nil.
func UnderToday(today, earlier *world.World, slot *events.Slot) (*world.World, error) {
	if slot != nil {
		return projection.SlotUnderToday(today, oneState{state: earlier}, slot)
	}
	return projection.UnderToday(today, oneState{state: earlier}, earlier.Seq)
}

// oneState is a source that is asked for nothing but that state.
type oneState struct {
	projection.Source
	state *world.World
}

func (s oneState) StateAt(uint64) (*world.World, error) { return s.state, nil }
