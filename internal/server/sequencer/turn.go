package sequencer

import "github.com/coppice/coppice/internal/storage/store"

// A turn takes writes until its run goes into a commit, or until it reaches one of these. They bound how long its
// first write waits.
const (
	turnBytes  = 1 << 20
	turnWrites = 4096
)

// turn is the writes of one world that share a commit. It holds the resident's lock from begin to end.
//
// A write can go wrong in three ways, each of which costs more than the last:
//
//   - It is refused. That is an answer like any other, and the turn goes on.
//   - It fails while it is decided and folded. The state may then hold a part of it, but the run holds none. The write
//     fails, the writes before it are still committed, and the state is dropped.
//   - It fails while it is added to the run. The run can then not be committed, so the whole turn fails.
type turn struct {
	sequencer *Sequencer
	resident  *resident
	// writes are those that the turn has taken, in order. It owes each an answer.
	writes []*Write
	// run gathers what the writes add to the store.
	run *store.Run

	// stateAheadOfLog is set once the state may hold something that the log never will.
	stateAheadOfLog bool
	// runIsPartial is set while the run holds only a part of a write.
	runIsPartial bool
}

// takeTurn applies first and what is queued behind it, commits, lets readers see the world, and only then answers.
func (q *Sequencer) takeTurn(r *resident, first *Write) {
	t := turn{sequencer: q, resident: r, writes: []*Write{first}}

	r.mu.Lock()
	err := t.applyAndCommit()
	r.mu.Unlock()

	for _, w := range t.writes {
		if err != nil {
			w.fail(err)
		}
		close(w.done)
	}
}

// applyAndCommit is the part of a turn that runs under the resident's lock. An error fails all of its writes.
func (t *turn) applyAndCommit() error {
	if err := t.sequencer.store.Recover(); err != nil {
		return err
	}
	if err := t.begin(); err != nil {
		return err
	}
	hasRoom, err := t.applyFrom(t.writes[0])
	if err == nil {
		err = t.commit(hasRoom)
	}
	t.end(err == nil && !t.stateAheadOfLog)
	return err
}

// begin loads the world, and opens the run that goes on from its head.
func (t *turn) begin() error {
	if t.writes[0].Upkeep.GetRestore() != nil { // It needs nothing of the world, which may be too damaged to load.
		t.resident.dropStateLocked()
	} else if err := t.sequencer.loadLocked(t.resident); err != nil {
		return err
	}
	t.run = t.sequencer.store.NewRun(t.resident.name)
	if readers := t.sequencer.tuning.Readers; readers != nil {
		t.run.Observe(readers.newHandover(t.resident.name))
	}
	return nil
}

// commit returns once the run is on disk. While the turn has room, the writes that arrive in time join it.
func (t *turn) commit(hasRoom bool) error {
	commits := t.sequencer.commits
	if !hasRoom {
		return commits.commit(t.run, nil, nil)
	}
	return commits.commit(t.run, t.resident.queue.arrived, func() (bool, error) {
		return t.applyFrom(t.takeNext())
	})
}

// end restores the package's invariant: the state stays in memory only if the log has all that it holds.
func (t *turn) end(stateIsCommitted bool) {
	if stateIsCommitted && t.resident.mu.state != nil {
		t.sequencer.considerSnapshotLocked(t.resident)
	} else {
		t.resident.dropStateLocked()
	}
	// A restore, or a commit that failed and is on disk all the same, has moved the head and handed nothing over.
	if readers := t.sequencer.tuning.Readers; readers != nil {
		readers.Recent.Refresh(t.resident.name)
	}
}

// takeNext moves a further write from the queue into the turn, or returns nil.
func (t *turn) takeNext() *Write {
	w := t.resident.queue.popToShare()
	if w != nil {
		t.writes = append(t.writes, w)
	}
	return w
}

// applyFrom applies w, which may be nil, and the writes queued behind it. It reports whether the turn has room for
// more. After an error the run must not be committed.
func (t *turn) applyFrom(w *Write) (hasRoom bool, err error) {
	for w != nil {
		if err := t.answer(w); err != nil {
			w.fail(err)
			t.stateAheadOfLog = true
			if t.runIsPartial {
				return false, err
			}
			return false, nil
		}
		if w.standsAlone() || t.isFull() {
			return false, nil
		}
		w = t.takeNext()
	}
	return true, nil
}

func (t *turn) isFull() bool {
	return t.run.Size() >= turnBytes || len(t.writes) >= turnWrites
}
