package history

import (
	"testing"

	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
)

func TestRecentKeepsEachMomentsOwnState(t *testing.T) {
	const recentStates = 128
	r := newRecent(budget.New(recentStates * new(world.World).Footprint()))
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

func TestARebuildGoesOnFromTheLatestStateBetweenItsSnapshotAndItself(t *testing.T) {
	r := newRecent(budget.New(1 << 20))
	var edition store.Edition
	for _, at := range []moment{{seq: 30}, {seq: 10}, {seq: 20}, {seq: 40}, {seq: 25, slot: 5}} {
		r.put(at, &world.World{Seq: at.seq})
	}
	r.states.Delete(moment{seq: 40})
	for _, c := range []struct{ after, through, want uint64 }{{0, 9, 0}, {0, 29, 20}, {0, 30, 30}, {20, 29, 0}, {0, 50, 30}} {
		var got uint64
		if w := r.latestBetween(edition, c.after, c.through); w != nil {
			got = w.Seq
		}
		if got != c.want {
			t.Errorf("after %d and through %d: got the state at %d, want %d", c.after, c.through, got, c.want)
		}
	}
}
