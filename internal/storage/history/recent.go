package history

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
)

// moment names a state that can never change: a world at a seq or, if slot is
// set, the state saved at that seq as it would load then, with the mends up to the one at the seq mended.
type moment struct {
	world             store.Edition
	seq, slot, mended uint64
	// epoch, with slot, is the world's at seq. The caller's state may be of an edition that has just ended.
	epoch uint64
}

// recent keeps frozen states for the readers who page through them. A miss costs a rebuild.
type recent struct {
	building singleflight.Group
	states   *budget.Cache[moment, *world.World]
	// seqs lists, for each world, those of the states that were last kept. Some may have gone since.
	seqs *budget.Cache[store.Edition, []uint64]
}

// listedSeqs is how many of a world's kept states a later moment may be rebuilt from.
const listedSeqs = 64

func newRecent(memory *budget.Budget) *recent {
	return &recent{
		states: budget.NewCache[moment, *world.World](memory),
		seqs:   budget.NewCache[store.Edition, []uint64](memory),
	}
}

func (r *recent) get(at moment, build func() (*world.World, error)) (*world.World, error) {
	if w, ok := r.states.Get(at); ok {
		return w, nil
	}
	built, err, _ := r.building.Do(fmt.Sprint(at), func() (any, error) {
		w, err := build()
		if err == nil {
			r.put(at, w)
		}
		return w, err
	})
	w, _ := built.(*world.World)
	return w, err
}

func (r *recent) put(at moment, w *world.World) {
	if _, ok := r.states.Get(at); ok {
		return
	}
	if at.slot == 0 {
		r.list(at)
	}
	r.states.Put(at, w, w.Footprint())
}

// list notes a state's seq. Of two calls at once one may be lost, which costs only time.
func (r *recent) list(at moment) {
	const seqBytes = 8
	earlier, _ := r.seqs.Get(at.world)
	seqs := slices.Concat([]uint64{at.seq}, earlier[:min(len(earlier), listedSeqs-1)])
	r.seqs.Put(at.world, seqs, int64(seqBytes*len(seqs)))
}

// latestBetween returns the latest kept state that is after one seq and not after another, or nil.
func (r *recent) latestBetween(edition store.Edition, after, through uint64) *world.World {
	seqs, _ := r.seqs.Get(edition)
	for _, seq := range slices.Backward(slices.Sorted(slices.Values(seqs))) {
		if seq <= after || seq > through {
			continue
		}
		if w, ok := r.states.Get(moment{world: edition, seq: seq}); ok {
			return w
		}
	}
	return nil
}

// Cached returns a world's state at a seq if that takes no rebuild.
func (h *History) Cached(name string, seq uint64) (*world.World, bool) {
	return h.recent.states.Get(moment{world: h.store.Edition(name), seq: seq})
}

// Forget lets go of the states that nobody has used since a time, and of what the store keeps for reading as long.
func (h *History) Forget(since time.Time) {
	h.recent.states.Forget(since)
	h.recent.seqs.Forget(since)
	h.store.Forget(since)
}
