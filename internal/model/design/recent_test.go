package design

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/coppice/coppice/events"
)

func TestDesignsThatNobodyHoldsAreBoundedInBytes(t *testing.T) {
	s := newShelf(t)
	// Each instance keeps room for all its custom values, so these are small to store and about 12 MiB in memory.
	component := &events.Component{Name: "c", Mesh: "m", CustomCount: events.MaxCustomValues}
	for i := range 12_000 {
		component.Instances = append(component.Instances, &events.Instance{At: []float64{float64(i), 0, 0}})
	}
	var hashes []Hash
	for i := range 5 {
		hash := s.stage(&events.Design{Actors: []*events.Actor{{Name: fmt.Sprint("a", i), Components: []*events.Component{component}}}})
		_, err := s.Level(hash)
		s.must(err)
		hashes = append(hashes, hash)
	}
	runtime.GC()
	for i, hash := range hashes {
		kept := s.levels.peek(hash) != nil
		if kept != (i >= 3) {
			t.Errorf("design %d is kept: %v; want the last two, which fit", i, kept)
		}
	}
}
