package sequencer

import "sync"

// queue holds the writes that wait for one world. Its order is the world's.
type queue struct {
	mu      sync.Mutex
	waiting []*Write
	// served is set while a goroutine is taking turns for the world.
	served bool
	// arrived gets a token with each write, for a turn that is waiting for its commit to begin.
	arrived chan struct{}
}

// push reports whether the caller must start a goroutine to serve the queue.
func (q *queue) push(w *Write) (start bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	start = !q.served
	q.waiting, q.served = append(q.waiting, w), true
	select {
	case q.arrived <- struct{}{}:
	default:
	}
	return start
}

// next returns the write that begins a turn. After nil the queue is no longer served.
func (q *queue) next() *Write {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.served = len(q.waiting) > 0; !q.served {
		return nil
	}
	return q.pop()
}

// nextToShare returns a write that may join a turn, or nil.
func (q *queue) nextToShare() *Write {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 || q.waiting[0].standsAlone() {
		return nil
	}
	return q.pop()
}

func (q *queue) pop() *Write {
	w := q.waiting[0]
	q.waiting[0], q.waiting = nil, q.waiting[1:]
	return w
}
