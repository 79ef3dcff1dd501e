package history

import (
	"fmt"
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
	if _, ok := r.states.Get(at); !ok {
		r.states.Put(at, w, w.Footprint())
	}
}

// Cached returns a world's state at a seq if that takes no rebuild.
func (h *History) Cached(name string, seq uint64) (*world.World, bool) {
	return h.recent.states.Get(moment{world: h.store.Edition(name), seq: seq})
}

// Forget lets go of the states that nobody has used since a time, and of what the store keeps for reading as long.
func (h *History) Forget(since time.Time) {
	h.recent.states.Forget(since)
	h.store.Forget(since)
}
