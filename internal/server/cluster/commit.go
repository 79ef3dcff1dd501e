package cluster

import (
	"slices"

	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/wire/stored"
)

// move is where a commit takes the cursor, and what that means for the follower's marks.
type move struct {
	to *cursor
	// late has what each deferred write that it stores adds to the marks that were taken without it.
	late []mark
	// marks has one for each message that it finishes.
	marks []mark
	// durable is set if the cursor is on disk.
	durable bool
}

// commit stores the window's blobs and the turns that have ended, with the cursor. Only then does it answer anyone,
// and open the next window.
//
// With nothing to store, as for barriers alone, it moves the cursor in memory, and costs no sync.
func (a *applier) commit() error {
	f := a.follower
	turns := f.backlog.gather()
	if len(turns) == 0 && len(a.steps) == 0 {
		return nil
	}
	commit := sequencer.Commit{Blobs: a.blobs, Dropped: a.dropped, Marks: a.marks, Actions: a.actions}
	for _, t := range turns {
		if t.err != nil {
			abandonAll(turns)
			return t.err
		}
		commit.Turns = append(commit.Turns, t.applied)
		for _, done := range t.tasks {
			// If the commit fails, the backlog is abandoned, and nobody looks at this.
			done.committed = true
			commit.Dropped = append(commit.Dropped, done.pages...)
		}
	}

	m := move{to: f.cursor.clone(), durable: len(turns) > 0 || a.changesBlobs() || len(a.actions) > 0}
	m.undefer(turns)
	m.take(a.steps)
	if m.durable {
		var err error
		commit.Cursor, err = m.to.encode()
		if err != nil {
			abandonAll(turns)
			return err
		}
		if err := f.service.Sequencer.Follow(commit); err != nil {
			return err
		}
	}

	f.backlog.finish(turns)
	f.moveTo(m)
	if len(m.late) > 0 {
		f.answerWaiters()
	}
	for _, s := range a.steps {
		if s.isEnd {
			f.answerMessage(s.in)
		}
	}
	*a = applier{follower: f}
	return nil
}

// undefer takes the deferred writes of some turns off the cursor's list, and into its digest.
func (m *move) undefer(turns []*turn) {
	places := map[place]bool{}
	for _, t := range turns {
		for _, done := range t.tasks {
			if !done.deferred {
				continue
			}
			places[done.place] = true
			term := termOf(done.place, done.write.World, done.write.Chain())
			addTerm(m.to.Digest, term)
			m.late = append(m.late, mark{seq: done.place.Message, digest: term})
		}
	}
	m.to.Deferred = slices.DeleteFunc(m.to.Deferred, func(d *stored.Deferred) bool { return places[placeOf(d)] })
}

// take moves the cursor through a window's steps. It defers the writes that the commit doesn't have.
func (m *move) take(steps []step) {
	c := m.to
	for _, s := range steps {
		if s.isEnd {
			c.Seq = s.in.seq
			c.Hash = slices.Clone(s.in.hash[:])
			c.Entries = 0
			c.semantics = max(c.semantics, s.in.semantics)
			m.marks = append(m.marks, markOf(c.Seq, c.Digest))
			continue
		}
		c.Entries++
		// Only this version's entries are applied. The message may be the marker, and the commit may fall within it.
		c.semantics = semantics
		switch t := s.task; {
		case t == nil:
		case t.committed:
			addTerm(c.Digest, termOf(t.place, t.write.World, t.write.Chain()))
		default:
			t.deferred = true
			hash := slices.Clone(s.in.hash[:deferredHashBytes])
			c.Deferred = append(c.Deferred, &stored.Deferred{Message: t.place.Message, Entry: t.place.Entry, Hash: hash})
		}
	}
}
