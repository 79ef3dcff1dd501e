package history

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/coppice/coppice/internal/model/world"
)

// recentStates covers the readers who are paging through states at one time. A miss costs a rebuild.
const recentStates = 128

// moment names a state that can never change: a world at a seq or, if slot is
// set, the state saved at that seq as it would load then.
type moment struct {
	world     string
	seq, slot uint64
}

type kept struct {
	moment
	state *world.World
	used  time.Time
}

// recent keeps the frozen states that were last used.
type recent struct {
	building singleflight.Group
	mu       sync.Mutex
	// states run from the least recently used.
	states []kept
}

func (r *recent) get(at moment, build func() (*world.World, error)) (*world.World, error) {
	if w := r.put(at, nil); w != nil {
		return w, nil
	}
	built, err, _ := r.building.Do(fmt.Sprint(at), func() (any, error) {
		w, err := build()
		if err != nil {
			return nil, err
		}
		return r.put(at, w), nil
	})
	w, _ := built.(*world.World)
	return w, err
}

// put returns the state kept for a moment, which is w if there was none.
func (r *recent) put(at moment, w *world.World) *world.World {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.states, func(k kept) bool { return k.moment == at }); i >= 0 {
		w = r.states[i].state
		r.states = slices.Delete(r.states, i, i+1)
	}
	if w != nil {
		r.states = append(slices.Delete(r.states, 0, max(len(r.states)+1-recentStates, 0)), kept{at, w, time.Now()})
	}
	return w
}

// Forget lets go of the states that nobody has used since a time.
func (h *History) Forget(since time.Time) {
	h.recent.mu.Lock()
	defer h.recent.mu.Unlock()
	h.recent.states = slices.DeleteFunc(h.recent.states, func(k kept) bool { return k.used.Before(since) })
}
