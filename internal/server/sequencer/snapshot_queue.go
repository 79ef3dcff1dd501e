package sequencer

import (
	"sync"

	"github.com/coppice/coppice/internal/model/world"
)

// maxQueuedBytes bounds the states that wait for their snapshots. A state costs little while its world is in play and
// still shares its records, but all of its size once that is evicted or replaced.
const maxQueuedBytes = 64 << 20

// snapshotQueue holds the frozen states that wait to be written. A world has at most one there: a later state takes
// the earlier one's place in the line.
type snapshotQueue struct {
	wake signal

	// mu guards the fields below.
	mu     sync.Mutex
	order  []string
	states map[string]*world.World
	// bytes is the sum of the states' rough footprints.
	bytes int64
}

// hasRoomFor ignores the size of the world that asks, so that small worlds can't keep a large one out for good.
func (s *snapshotQueue) hasRoomFor(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes < maxQueuedBytes || s.states[name] != nil
}

func (s *snapshotQueue) push(name string, w *world.World) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.states == nil {
		s.states = map[string]*world.World{}
	}
	if earlier := s.states[name]; earlier != nil {
		s.bytes -= earlier.RoughFootprint()
	} else {
		s.order = append(s.order, name)
	}
	s.states[name] = w
	s.bytes += w.RoughFootprint()
	s.wake.notify()
}

// pop returns a nil world if the queue is empty.
func (s *snapshotQueue) pop() (name string, w *world.World) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.order) == 0 {
		return "", nil
	}
	name = s.order[0]
	s.order = s.order[1:]
	w = s.states[name]
	delete(s.states, name)
	s.bytes -= w.RoughFootprint()
	return name, w
}
