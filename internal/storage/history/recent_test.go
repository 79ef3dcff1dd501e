package history

import (
	"testing"

	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/model/world"
)

func TestRecentKeepsEachMomentsOwnState(t *testing.T) {
	const recentStates = 128
	r := recent{states: budget.NewCache[moment, *world.World](budget.New(recentStates * new(world.World).Footprint()))}
	builds := 0
	get := func(seq uint64) {
		t.Helper()
		w, err := r.get(moment{seq: seq}, func() (*world.World, error) {
			builds++
			return &world.World{Seq: seq}, nil
		})
		if err != nil || w.Seq != seq {
			t.Fatalf("asked for seq %d, got %d (%v)", seq, w.Seq, err)
		}
	}
	for seq := range uint64(2 * recentStates) {
		get(seq)
		get(0)
	}
	if get(1); builds != 2*recentStates+1 {
		t.Errorf("%d builds; want one for each state, and one more for the state that was pushed out", builds)
	}
}
