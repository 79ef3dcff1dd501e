package sequencer

import (
	"context"
	"sync"

	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/snapshot"
)

// snapshotPlan tracks a world's facts since its last snapshot.
type snapshotPlan struct {
	since uint64
	tail  int
	// recheck is the tail at which a snapshot may next be worth its cost.
	recheck int
	// replaced is set after a load: replaying that needs an earlier state, and so on back.
	replaced bool
	// peak is the most records that the world has had. A rebuild goes through them all, whatever is left.
	peak int
}

func recordsOf(w *world.World) int { return w.Counts.Entries + w.Counts.Actors }

// considerSnapshot needs the resident's lock, and a state that is committed.
func (q *Sequencer) considerSnapshot(r *resident) {
	records := recordsOf(r.state)
	r.peak = max(r.peak, records)
	if shrunk := r.peak >= q.tuning.MinTail && records < r.peak/4; !shrunk && !r.replaced {
		if r.tail < max(r.recheck, q.tuning.MinTail) {
			return
		}
		if r.recheck = int(q.tuning.TailFactor * float64(snapshot.Cost(r.state, r.since))); r.tail < r.recheck {
			return
		}
	}
	r.snapshotPlan = snapshotPlan{since: r.state.Seq, peak: records}
	q.snapshots.add(r.name, r.freeze())
}

// snapshotQueue holds the latest state to write of each world.
type snapshotQueue struct {
	mu     sync.Mutex
	order  []string
	states map[string]*world.World
	wake   chan struct{}
}

func (s *snapshotQueue) add(name string, w *world.World) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.states == nil {
		s.states = map[string]*world.World{}
	}
	if s.states[name] == nil {
		s.order = append(s.order, name)
	}
	s.states[name] = w
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *snapshotQueue) next() (string, *world.World) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.order) == 0 {
		return "", nil
	}
	name := s.order[0]
	w := s.states[name]
	s.order = s.order[1:]
	delete(s.states, name)
	return name, w
}

// writeSnapshots finishes the queue before it stops, which keeps the next start short.
func (q *Sequencer) writeSnapshots(ctx context.Context) {
	for {
		stopping := ctx.Err() != nil
		for name, w := q.snapshots.next(); w != nil; name, w = q.snapshots.next() {
			if err := q.writeSnapshot(name, w); err != nil {
				q.log.Warn("cannot write a snapshot; nothing is lost, but the world will load more slowly", "world", name, "cause", err)
			}
		}
		if stopping {
			return
		}
		select {
		case <-q.snapshots.wake:
		case <-ctx.Done():
		}
	}
}

func (q *Sequencer) writeSnapshot(name string, w *world.World) (err error) {
	defer contain(&err)
	if w.Seq <= q.store.Head(name).GetBase() { // The world was trimmed or deleted meanwhile.
		return nil
	}
	return history.WriteSnapshot(q.store, name, w)
}
