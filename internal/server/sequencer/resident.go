package sequencer

import (
	"sync"

	"github.com/coppice/coppice/internal/model/world"
)

// resident is a world in memory.
type resident struct {
	name  string
	queue queue
	// usage belongs to the table of residents, whose lock guards it.
	usage usage

	// A turn holds mu from its first change until its commit has ended, so whoever else gets it finds only what is
	// committed. The methods whose names end in Locked need it.
	mu struct {
		sync.Mutex
		// state is nil until the world is loaded, and again after a turn has failed.
		state *world.World
		// frozen is the immutable copy of state that readers last got. It may be out of date.
		frozen *world.World
		plan   snapshotPlan
	}
}

// loadLocked makes the resident's state that of the store's head. A world that doesn't exist is at seq 0.
func (q *Sequencer) loadLocked(r *resident) (err error) {
	defer recoverAsError(&err)
	// A state in memory is not enough: the store may since have found on disk a commit that it reported as failed.
	seq := q.store.Head(r.name).GetSeq()
	if r.mu.state != nil && r.mu.state.Seq == seq {
		return nil
	}
	rebuilt, err := q.history.Rebuild(r.name, seq)
	r.mu.state = rebuilt.World
	r.mu.plan = snapshotPlan{since: rebuilt.Snapshot, tail: rebuilt.Tail}
	if err != nil {
		return err
	}
	r.mu.plan.peak = recordsOf(r.mu.state)
	return nil
}

// freezeLocked returns the state as a world that never changes, and so can be read without a lock.
// A world is frozen only on demand, since each freeze makes the writer copy whatever it next touches.
func (r *resident) freezeLocked() *world.World {
	if r.mu.frozen == nil || r.mu.frozen.Seq != r.mu.state.Seq {
		r.mu.frozen = r.mu.state.Freeze()
	}
	return r.mu.frozen
}

// dropStateLocked makes the next use rebuild the world from the log.
func (r *resident) dropStateLocked() {
	r.mu.state = nil
	r.mu.frozen = nil
}
