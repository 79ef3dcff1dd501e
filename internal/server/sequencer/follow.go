package sequencer

import (
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
)

// Window is writes that got their order from a cluster's stream, and that can share one transaction.
// The zero Window is empty.
type Window struct {
	// Blobs are stored, and Dropped deleted, with the writes. No write may need one of them.
	Blobs   []store.Blob
	Dropped []store.BlobID

	// worlds holds each world's writes in order. They become its turn.
	worlds map[string][]*Write
}

// Add reports false if a write has to wait for the next window, since it or
// one before it may reach into history, which has only what is committed.
// An empty window takes any write.
func (win *Window) Add(w *Write) bool {
	before := win.worlds[w.World]
	if len(before) > 0 && (w.standsAlone() || before[0].standsAlone()) {
		return false
	}
	if win.worlds == nil {
		win.worlds = map[string][]*Write{}
	}
	win.worlds[w.World] = append(before, w)
	return true
}

// Follow applies a window, and commits it together with the cursor that says where it ends. It calls cursor once the
// writes have their chains. Calls must not overlap.
//
// A window is stored whole or not at all. An error may be this node's alone, so the caller must not go past the window.
func (q *Sequencer) Follow(win *Window, cursor func() ([]byte, error)) error {
	if err := q.store.Recover(); err != nil {
		return err
	}

	var turns []*turn
	var applying errgroup.Group
	applying.SetLimit(4 * runtime.GOMAXPROCS(0))
	for name, writes := range win.worlds {
		// The stream has accepted these writes, so the limit on residents can't refuse them.
		r := q.residents.hold(name)
		r.mu.Lock()
		t := &turn{sequencer: q, resident: r, writes: writes}
		turns = append(turns, t)
		applying.Go(t.applyAll)
	}
	err := applying.Wait()
	if err == nil {
		err = q.commitWindow(win, turns, cursor)
	}

	for _, t := range turns {
		t.end(err == nil)
		t.resident.mu.Unlock()
		q.residents.release(t.resident)
	}
	return err
}

// applyAll applies a window's writes to one world. Every node arrives at the same refusals, so those are answers.
// Any other failure ends the window: to skip the write would give this node another log than its peers.
func (t *turn) applyAll() error {
	if err := t.begin(); err != nil {
		return err
	}
	for _, w := range t.writes {
		if err := t.answer(w); err != nil {
			return err
		}
		_, refused := errors.AsType[*events.Error](w.err)
		if w.err != nil && !refused {
			return w.err
		}
		w.chain = t.run.Chain()
	}
	return nil
}

// commitWindow stores a window's blobs, its turns' runs and its cursor in one transaction.
func (q *Sequencer) commitWindow(win *Window, turns []*turn, cursor func() ([]byte, error)) error {
	end, err := cursor()
	if err != nil {
		return err
	}
	blobs := q.store.NewRun("")
	for _, blob := range win.Blobs {
		blobs.AddBlob(blob)
	}
	for _, id := range win.Dropped {
		blobs.DropBlob(id)
	}
	runs := []*store.Run{blobs}
	for _, t := range turns {
		runs = append(runs, t.run)
	}
	return q.commitRuns(runs, end)
}
