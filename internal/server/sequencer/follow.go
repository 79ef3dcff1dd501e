package sequencer

import (
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// followedTurnBytes ends a follower's turn early. One that catches up has far more writes at hand than any gate would
// admit, and a few bytes of each may lead to a great many facts.
const followedTurnBytes = 4 << 20

// Applied is a turn whose writes got their order from a cluster's stream, and are decided but not yet stored.
// It keeps its world locked until it is committed or abandoned.
type Applied struct{ turn turn }

// Commit is what one transaction of a follower stores.
type Commit struct {
	// Turns must be of different worlds.
	Turns []*Applied
	// Blobs are stored, Marks changed and Dropped deleted. None of the turns has seen any of that.
	Blobs   []store.Blob
	Marks   []*stored.MarkChange
	Dropped []store.BlobID
	// Actions, which changed no world, go in the audit list.
	Actions []*events.Action
	// Cursor says which of the stream's entries the store has after the transaction.
	Cursor []byte
}

// CanShareTurnWith reports whether a write may be in the turn that another of its world begins.
func (w *Write) CanShareTurnWith(first *Write) bool { return !w.standsAlone() && !first.standsAlone() }

// Apply takes a turn with writes of one world that can share it. It waits for any turn that the world has already.
// It may take only the first of them: see [Applied.Taken].
// An error may be this node's alone, so the caller must not pass over the writes.
func (q *Sequencer) Apply(writes []*Write) (*Applied, error) {
	if err := q.store.Recover(); err != nil {
		return nil, err
	}
	// The stream has accepted these writes, so the limit on residents can't refuse them.
	r := q.residents.hold(writes[0].World)
	r.mu.Lock()
	a := &Applied{turn: turn{sequencer: q, resident: r, writes: writes}}
	if err := a.turn.applyAll(); err != nil {
		a.Abandon()
		return nil, err
	}
	return a, nil
}

// Taken says how many of the writes the turn has applied, which is at least one.
func (a *Applied) Taken() int { return len(a.turn.writes) }

// Abandon ends a turn without storing it.
func (a *Applied) Abandon() { a.end(false) }

func (a *Applied) end(committed bool) {
	t := &a.turn
	t.end(committed)
	t.resident.mu.Unlock()
	t.sequencer.residents.release(t.resident)
}

// applyAll applies a turn's writes. Every node arrives at the same refusals, so those are answers.
// Any other failure ends the turn: to skip the write would give this node another log than its peers.
func (t *turn) applyAll() error {
	if err := t.begin(); err != nil {
		return err
	}
	for i, w := range t.writes {
		if err := t.answer(w); err != nil {
			return err
		}
		_, refused := errors.AsType[*events.Error](w.err)
		if w.err != nil && !refused {
			return w.err
		}
		w.chain = t.run.Chain()
		if t.run.Size() >= followedTurnBytes {
			t.writes = t.writes[:i+1]
			break
		}
	}
	return nil
}

// Follow stores a commit whole or not at all, and ends its turns either way. Calls must not overlap.
func (q *Sequencer) Follow(c Commit) error {
	blobs := q.store.NewRun("")
	for _, blob := range c.Blobs {
		blobs.AddBlob(blob)
	}
	for _, id := range c.Dropped {
		blobs.DropBlob(id)
	}
	blobs.ChangeMarks(c.Marks...)
	var err error
	for _, action := range c.Actions {
		err = errors.Join(err, blobs.Note(action))
	}
	runs := []*store.Run{blobs}
	for _, a := range c.Turns {
		runs = append(runs, a.turn.run)
	}
	if err == nil {
		err = q.commitRuns(runs, c.Cursor)
	}
	for _, a := range c.Turns {
		a.end(err == nil)
	}
	return err
}
