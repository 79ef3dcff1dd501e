package recent

import (
	"maps"
	"slices"
)

// waiter is one read that is held.
type waiter struct {
	// quiet is a seq through which nothing concerns the read. It is final once isOver is set.
	quiet  uint64
	isOver bool
	woken  chan struct{}
}

// queue is the reads that wait for one thing. A read is in several, and stays in them for a while after it is over.
type queue struct{ waiters []*waiter }

func (q *queue) add(w *waiter) {
	if len(q.waiters) == cap(q.waiters) {
		q.prune()
		q.waiters = slices.Grow(q.waiters, len(q.waiters)) // So it takes as many again before it is next pruned.
	}
	q.waiters = append(q.waiters, w)
}

func (q *queue) prune() {
	q.waiters = slices.DeleteFunc(q.waiters, func(w *waiter) bool { return w.isOver })
}

// wake may be called on nil.
func (q *queue) wake(quiet uint64) {
	if q == nil {
		return
	}
	for _, w := range q.waiters {
		if !w.isOver {
			w.isOver = true
			w.quiet = max(w.quiet, quiet)
			close(w.woken)
		}
	}
	clear(q.waiters)
	q.waiters = q.waiters[:0]
}

// queues are by the name of a level, or of a shard.
type queues map[string]*queue

func (qs queues) add(name string, w *waiter) {
	q := qs[name]
	if q == nil {
		q = new(queue)
		qs[name] = q
	}
	q.add(w)
}

func (qs queues) prune() {
	maps.DeleteFunc(qs, func(_ string, q *queue) bool {
		q.prune()
		return len(q.waiters) == 0
	})
}
