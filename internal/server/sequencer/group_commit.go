package sequencer

import (
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

const (
	// groupBytes closes a group, which bounds how long its first run waits for the others to be written.
	groupBytes = 4 << 20
	// gatherTime is the longest that a group waits for busy writers. A commit costs as much CPU as a hundred events,
	// so under load the wait pays.
	gatherTime = 5 * time.Millisecond
	// While the cores are crowded, the committer rests for so many waits for one, up to maxRest.
	waitsPerRest = 4
	maxRest      = 8 * time.Millisecond
)

// groupCommit lets the runs of many worlds share one transaction and one sync.
//
// The goal is that a loaded service syncs seldom, while a lone write waits for nothing but its own sync. A fixed delay
// would give only the first. So the group commit counts the writers that are busy, which means that they may soon
// have a run to offer, and it waits only while there are any.
//
// A writer calls enter, then commit for each of its runs, and then leave. One goroutine, the committer, repeats:
//
//  1. Wait for a run, which opens a group.
//  2. Take further runs, until no writer is busy, the group has groupBytes, or gatherTime has passed.
//  3. Write the group in one transaction, and sync.
//  4. Give the result to each writer of the group.
//  5. Rest, if the cores are crowded. Writes then queue on their way here, where no count sees them, and a commit
//     would only take a core from them.
//
// Runs change hands over an unbuffered channel. From step 3 on nobody receives from it, so the other writers still own
// their runs, and keep adding to them. They all make up the next group.
//
// The invariant: a run belongs to its writer until the committer takes it, and from then on the writer is blocked
// until the transaction that holds the run has ended. So commit returns nil only for a run that is on disk, the runs
// of a group share one result, and a group has at most one run of each writer, and thereby of each world.
//
// The count of busy writers affects only how long step 2 lasts, and never what is stored.
type groupCommit struct {
	// write stores runs in one transaction, and returns once that is on disk. It must not keep the slice.
	write  func([]*store.Run) error
	offers chan offer
	// coreWait is [pace.Cores.Wait].
	coreWait func() time.Duration

	// busy counts the writers between enter and leave, but for those whose run the committer has taken.
	busy atomic.Int32
	// noneBusy is notified when busy falls to 0.
	noneBusy signal
}

// offer is a run, and where its writer waits for the result.
type offer struct {
	run  *store.Run
	done chan<- error
}

func newGroupCommit(write func([]*store.Run) error, coreWait func() time.Duration) *groupCommit {
	return &groupCommit{write: write, offers: make(chan offer), coreWait: coreWait, noneBusy: newSignal()}
}

// enter counts a writer as busy, so that an open group waits for it.
func (g *groupCommit) enter() { g.busy.Add(1) }

// leave undoes enter.
func (g *groupCommit) leave() {
	busy := g.busy.Add(-1)
	if busy == 0 {
		g.noneBusy.notify()
	}
}

// commit returns once a run is on disk. The caller must have entered. An empty run costs no transaction.
//
// Until the committer takes the run, each wake-up from arrived calls extend, on the caller's goroutine. That may add to
// the run, and reports whether there is room for more. If it fails, the run is not written. With a nil arrived, the run
// is offered as it is.
func (g *groupCommit) commit(run *store.Run, arrived signal, extend func() (hasRoom bool, err error)) error {
	if run.Empty() {
		return nil
	}
	done := make(chan error, 1)
	for {
		select {
		case g.offers <- offer{run: run, done: done}:
			// This writer has nothing more for the group, which must not wait for it.
			g.leave()
			defer g.enter()
			return <-done
		case <-arrived:
			hasRoom, err := extend()
			if err != nil {
				return err
			}
			if !hasRoom {
				arrived = nil
			}
		}
	}
}

// serve is the committer. It returns after close.
func (g *groupCommit) serve() {
	var group []offer
	var runs []*store.Run
	timer := time.NewTimer(gatherTime)
	for first := range g.offers {
		group = append(group, first)
		group = g.gather(group, timer)
		for _, o := range group {
			runs = append(runs, o.run)
		}

		err := g.write(runs)
		for _, o := range group {
			o.done <- err
		}

		// The slices serve the next group too, but must not keep this one's runs alive.
		clear(group)
		clear(runs)
		group = group[:0]
		runs = runs[:0]

		time.Sleep(min(waitsPerRest*g.coreWait(), maxRest))
	}
}

// gather adds to a group of one the runs that are on offer, and those that soon will be.
func (g *groupCommit) gather(group []offer, timer *time.Timer) []offer {
	timer.Reset(gatherTime)
	size := group[0].run.Size()
	for size < groupBytes && g.busy.Load() > 0 {
		select {
		case next := <-g.offers:
			group = append(group, next)
			size += next.run.Size()
		case <-g.noneBusy:
			// The wake-up may be stale, so the loop's condition decides.
		case <-timer.C:
			return group
		}
	}
	return group
}

// close must follow the last commit.
func (g *groupCommit) close() { close(g.offers) }
