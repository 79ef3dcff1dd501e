package things

import (
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// UnderToday returns an earlier state of a world as a load would find it today (U7). Both are frozen.
func UnderToday(today, earlier *world.World) (*world.World, error) {
	return projection.UnderToday(today, oneState{state: earlier}, earlier.Seq)
}

// oneState is a source that is asked for nothing but that state.
type oneState struct {
	projection.Source
	state *world.World
}

func (s oneState) StateAt(uint64) (*world.World, error) { return s.state, nil }
