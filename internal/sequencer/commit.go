package sequencer

import (
	"time"

	"github.com/coppice/coppice/internal/store"
)

// groupBytes bounds how long a group's first run waits for the others to be written.
const groupBytes = 4 << 20

type pendingRun struct {
	run  *store.Run
	done chan error
}

// commit returns once a run is on disk.
func (q *Sequencer) commit(run *store.Run) error {
	if run.Empty() {
		return nil
	}
	done := make(chan error, 1)
	q.runs <- pendingRun{run, done}
	return <-done
}

// commitGroups gives all the runs that gathered during one sync the next one to share.
func (q *Sequencer) commitGroups() {
	var group []pendingRun
	var runs []*store.Run
	for first := range q.runs {
		group = append(group, first)
		for size := first.run.Size(); size < groupBytes && len(q.runs) > 0; size += group[len(group)-1].run.Size() {
			group = append(group, <-q.runs)
		}
		for _, pending := range group {
			runs = append(runs, pending.run)
		}
		err := q.commitRuns(runs, nil)
		for _, pending := range group {
			pending.done <- err
		}
		clear(group)
		clear(runs)
		group, runs = group[:0], runs[:0]
	}
}

func (q *Sequencer) commitRuns(runs []*store.Run, cursor []byte) error {
	began, facts, size := time.Now(), 0, 0
	for _, run := range runs {
		facts, size = facts+run.Facts(), size+run.Size()
	}
	err := q.store.CommitAt(runs, cursor)
	if err == nil && q.tuning.Committed != nil {
		q.tuning.Committed(facts, size, time.Since(began))
	}
	return err
}
