package sequencer

import (
	"context"
	"errors"

	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/snapshot"
)

// snapshotPlan decides when a world gets its next snapshot.
//
// A rebuild reads the last snapshot and folds the facts after it, which are the tail. A new snapshot is due when it
// would make that much cheaper. Snapshots only save time, so one that is late or lost changes no result.
type snapshotPlan struct {
	// since is the seq of the last snapshot.
	since uint64
	// tail is the facts since then.
	tail history.Tail
	// recheck is the tail's weight at which a snapshot may next be worth its cost. Estimating that cost is not free.
	recheck int
	// peak is the most records that the world has had since. A rebuild goes through them all, whatever is left.
	peak int
}

func recordsOf(w *world.World) int { return w.Counts.Entries + w.Counts.Actors }

// advance brings the plan up to a committed state, and reports whether that state should get a snapshot.
func (p *snapshotPlan) advance(state *world.World, tuning *Tuning) (due bool) {
	records := recordsOf(state)
	p.peak = max(p.peak, records)
	shrunk := p.peak >= tuning.MinTail && records < p.peak/4
	if shrunk || p.tail.ReachesBack {
		return true
	}
	if p.tail.Weight < max(p.recheck, tuning.MinTail) {
		return false
	}
	p.recheck = int(tuning.TailFactor * float64(snapshot.Cost(state, p.since)))
	return p.tail.Weight >= p.recheck
}

// considerSnapshotLocked queues a snapshot of the resident's state if one is due. That state must be committed.
func (q *Sequencer) considerSnapshotLocked(r *resident) {
	state := r.mu.state
	due := r.mu.plan.advance(state, &q.tuning)
	if !due || !q.snapshots.hasRoomFor(r.name) {
		return // One that is due stays so, and the world's next turn asks again.
	}
	r.mu.plan = snapshotPlan{since: state.Seq, peak: recordsOf(state)}
	q.snapshots.push(r.name, r.freezeLocked())
}

// writeSnapshots serves the snapshot queue until ctx ends. It empties the queue before it returns, which keeps the
// next start short.
func (q *Sequencer) writeSnapshots(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-q.snapshots.wake:
			q.writeQueuedSnapshots()
		case <-ctx.Done():
		}
	}
	q.writeQueuedSnapshots()
}

func (q *Sequencer) writeQueuedSnapshots() {
	for {
		name, w := q.snapshots.pop()
		if w == nil {
			return
		}
		if err := q.writeSnapshot(name, w); err != nil {
			q.log.Warn("cannot write a snapshot; nothing is lost, but the world will load more slowly",
				"world", name, "cause", err)
		}
	}
}

func (q *Sequencer) writeSnapshot(name string, w *world.World) (err error) {
	defer recoverAsError(&err)
	if w.Seq <= q.store.Head(name).GetBase() {
		// The world was trimmed or deleted while the snapshot waited.
		return nil
	}
	// The state is looked at once the snapshot has begun, so that a restore is noticed by the one or by the other.
	sink := q.store.NewSnapshot(name)
	if q.history.MayBeLost(name, w) {
		return nil
	}
	head, err := snapshot.Write(w, &pacedSink{Sink: sink, giveWay: q.GiveWay})
	if err == nil {
		err = sink.Finish(w.Seq, head)
	}
	if errors.Is(err, store.ErrReplaced) {
		return nil
	}
	return err
}

// snapshotSliceBytes is about what a millisecond encodes.
const snapshotSliceBytes = 128 << 10

// pacedSink gives way between a snapshot's parts.
type pacedSink struct {
	snapshot.Sink
	giveWay func()
	// sliceBytes counts those since it last did.
	sliceBytes int
}

func (s *pacedSink) Put(id, data []byte) error {
	s.sliceBytes += len(data)
	if s.sliceBytes >= snapshotSliceBytes {
		s.sliceBytes = 0
		s.giveWay()
	}
	return s.Sink.Put(id, data)
}
