package sequencer

import (
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
)

// Window is writes that got their order elsewhere, and that can share one transaction.
type Window struct {
	// Blobs are stored, and Dropped deleted, with the writes. No write may need one of them.
	Blobs   []store.Blob
	Dropped []store.BlobID

	worlds map[string][]*Write
}

// Add reports false if a write has to wait for the next window, since it or
// one before it may reach into history, which has only what is committed.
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

// Answer returns what a write was answered, once its window is committed.
func (w *Write) Answer() (*events.Receipt, error) { return w.receipt, w.err }

// Chain returns the end of its world's hash chain after a write of a committed window.
func (w *Write) Chain() []byte { return w.chain }

// Follow applies a window, and commits it together with the cursor that says where
// it ends. An error may be this node's alone, so the caller must not go past the window.
// cursor is called once the writes have their chains.
func (q *Sequencer) Follow(win *Window, cursor func() ([]byte, error)) (err error) {
	if err := q.store.Recover(); err != nil {
		return err
	}
	blobs := q.store.NewRun("")
	for _, blob := range win.Blobs {
		blobs.AddBlob(blob)
	}
	for _, id := range win.Dropped {
		blobs.DropBlob(id)
	}
	var turns []*turn
	var applying errgroup.Group
	applying.SetLimit(4 * runtime.GOMAXPROCS(0))
	for name, writes := range win.worlds {
		t := &turn{Sequencer: q, resident: q.residents.hold(name), writes: writes}
		t.mu.Lock()
		turns = append(turns, t)
		applying.Go(t.applyAll)
	}
	var at []byte
	if err = applying.Wait(); err == nil {
		at, err = cursor()
	}
	if err == nil {
		runs := []*store.Run{blobs}
		for _, t := range turns {
			runs = append(runs, t.run)
		}
		err = q.commitRuns(runs, at)
	}
	for _, t := range turns {
		t.end(err == nil)
		t.mu.Unlock()
		q.residents.release(t.resident)
	}
	return err
}

// applyAll fails on anything but a refusal, which every node arrives at alike.
func (t *turn) applyAll() error {
	if err := t.begin(); err != nil {
		return err
	}
	for _, w := range t.writes {
		if err := t.answer(w); err != nil {
			return err
		}
		if _, refused := errors.AsType[*events.Error](w.err); w.err != nil && !refused {
			return w.err
		}
		w.chain = t.run.Chain()
	}
	return nil
}
