package sequencer

import "sync"

// queue holds the writes that wait for one world. Its order is the order of the world's log.
//
// While any write waits, exactly one goroutine serves the queue. That holds because push and popOrRetire change
// waiting and served under the same lock.
type queue struct {
	// arrived is notified of each write, for a turn whose run has yet to be taken into a commit.
	arrived signal

	// mu guards the fields below.
	mu      sync.Mutex
	waiting []*Write
	// served is set while a goroutine is taking turns for the world.
	served bool
}

// push appends a write. If the queue was unserved, the caller must start a goroutine to serve it.
func (q *queue) push(w *Write) (unserved bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	unserved = !q.served
	q.served = true
	q.waiting = append(q.waiting, w)
	q.arrived.notify()
	return unserved
}

// popOrRetire returns the write that begins the next turn. After nil the caller no longer serves the queue.
func (q *queue) popOrRetire() *Write {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.served = false
		return nil
	}
	return q.popLocked()
}

// popToShare returns the next write if it may join a turn that has begun, and otherwise nil.
func (q *queue) popToShare() *Write {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 || q.waiting[0].standsAlone() {
		return nil
	}
	return q.popLocked()
}

func (q *queue) popLocked() *Write {
	w := q.waiting[0]
	q.waiting[0] = nil // The array must not keep an answered write alive.
	q.waiting = q.waiting[1:]
	return w
}
