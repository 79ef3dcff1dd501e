package sequencer

import (
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

const (
	// groupBytes bounds how long a group's first run waits for the others to be written.
	groupBytes = 4 << 20
	// gatherTime is how long a run waits for the turns that are being applied. A commit costs as much
	// CPU as a hundred events, so under load that pays. When no other world is busy, nothing waits.
	gatherTime = 5 * time.Millisecond
)

type pendingRun struct {
	run  *store.Run
	done chan error
}

// commit returns once a run is on disk. Until the next group is gathered, a token from
// arrived has absorb add to the run; that reports whether it may be called again.
func (q *Sequencer) commit(run *store.Run, arrived <-chan struct{}, absorb func() (more bool, err error)) error {
	for done := make(chan error, 1); !run.Empty(); {
		select {
		case q.runs <- pendingRun{run, done}:
			q.applied()
			defer q.applying.Add(1)
			return <-done
		case <-arrived:
			if more, err := absorb(); err != nil {
				return err
			} else if !more {
				arrived = nil
			}
		}
	}
	return nil
}

// gather adds to a group the runs that are waiting, and those that soon will be.
func (q *Sequencer) gather(group []pendingRun, timer *time.Timer) []pendingRun {
	timer.Reset(gatherTime)
	for size := group[0].run.Size(); size < groupBytes && q.applying.Load() > 0; {
		select {
		case next := <-q.runs:
			group, size = append(group, next), size+next.run.Size()
		case <-q.allApplied:
		case <-timer.C:
			return group
		}
	}
	return group
}

func (q *Sequencer) applied() {
	if q.applying.Add(-1) == 0 {
		select {
		case q.allApplied <- struct{}{}:
		default:
		}
	}
}

// commitGroups gives all the runs that gathered during one sync the next one to share.
func (q *Sequencer) commitGroups() {
	var group []pendingRun
	var runs []*store.Run
	timer := time.NewTimer(gatherTime)
	for first := range q.runs {
		group = q.gather(append(group, first), timer)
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
