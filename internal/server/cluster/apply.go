package cluster

import (
	"crypto/sha256"
	"errors"

	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// applier commits consecutive messages, in as few windows as their entries allow.
//
// It adds entries to the open window until it meets one that may need to read what the window holds: a write after a
// blob, or a write that can't share its world's turn. It then commits the window, and opens the next. That may happen
// within a message, which is why a cursor counts entries too.
//
// Beside the window it notes the steps by which the cursor is to move. The cursor takes them only with the commit.
type applier struct {
	follower *follower
	window   sequencer.Window
	steps    []step
	// hasEntries is set if the window holds anything to store.
	hasEntries bool
}

// step moves the cursor past one entry or, if end is set, past the end of a message.
type step struct {
	// write is the entry's. It is nil for a blob.
	write *sequencer.Write
	end   *messageEnd
}

// messageEnd has what it takes to finish a message once all of its entries are committed.
type messageEnd struct {
	message  message
	proposal *stored.Proposal
	// semantics is the version that is in force after the message.
	semantics byte
	// passedOver is set if some of its entries were not applied.
	passedOver bool
	// writes has an element for each entry. It is nil for a blob, and for an entry that was applied before a restart.
	writes []*sequencer.Write
}

// apply commits messages that go on from the cursor, and answers the writes that this node proposed in them.
func (f *follower) apply(messages []message) error {
	a := applier{follower: f}
	// The cursor may be within the first message.
	done := int(f.cursor.Entries)
	inForce := f.cursor.semantics
	for _, m := range messages {
		if m.seq == f.orders.Hold.Message {
			return a.commitAndHold()
		}
		end, err := f.admit(m, done, inForce)
		if err != nil {
			// The messages before this one are sound.
			return errors.Join(a.commit(), err)
		}
		if err := a.addMessage(end, done); err != nil {
			return err
		}
		done = 0
		inForce = end.semantics
	}
	return a.commit()
}

// admit decodes as much of a message as is to be applied. The first done entries have been already.
func (f *follower) admit(m message, done int, inForce byte) (*messageEnd, error) {
	kept, skipped := f.orders.entriesKept(m.seq)
	end := &messageEnd{message: m, semantics: inForce, passedOver: skipped}
	if skipped {
		f.log.Warn("passing over a message, as `coppice cluster skip` has ordered", "message", m.seq, "from_entry", kept)
	}
	if skipped && kept <= done {
		end.proposal = senderOf(m.data)
		return end, nil
	}
	proposal, err := f.proposalOf(m, inForce)
	if err != nil {
		return nil, err
	}
	end.proposal = proposal
	if skipped {
		proposal.Entries = proposal.Entries[:min(kept, len(proposal.Entries))]
	} else {
		end.semantics = max(inForce, semanticsOf(m.data))
	}
	return end, nil
}

// commitAndHold commits what comes before a held message, and tells the operator where that has left the cursor.
func (a *applier) commitAndHold() error {
	if err := a.commit(); err != nil {
		return err
	}
	f := a.follower
	f.progress.setHold(f.orders.Hold.Token, f.cursor.Entries)
	return errHeld
}

// addMessage adds a message's entries, but for the first done of them, and then its end.
func (a *applier) addMessage(end *messageEnd, done int) error {
	proposal := end.proposal
	end.writes = make([]*sequencer.Write, len(proposal.Entries))
	for i := done; i < len(proposal.Entries); i++ {
		w, err := a.addEntry(proposal.Entries[i], proposal.Time)
		if errors.Is(err, errMalformed) {
			a.follower.log.Warn("passing over an entry that no node sent; let only ingest publish to coppice.cluster.>",
				"message", end.message.seq, "entry", i, "cause", err)
			end.passedOver = true
		} else if err != nil {
			return err
		}
		end.writes[i] = w
		a.steps = append(a.steps, step{write: w})
		a.hasEntries = true
	}
	a.steps = append(a.steps, step{end: end})
	return nil
}

// addEntry puts an entry in the window, after committing that if the entry may need what it holds.
// It returns the entry's write, or nil for a blob.
func (a *applier) addEntry(entry []byte, time int64) (*sequencer.Write, error) {
	proposed, err := decodeEntry(entry)
	if err != nil {
		return nil, err
	}
	if proposed.BlobKind == 0 && proposed.Joined != nil {
		return a.addJoined(proposed.Joined, time)
	}
	return a.addWhole(proposed, time)
}

// addWhole adds a blob or a write.
func (a *applier) addWhole(proposed *stored.Proposed, time int64) (*sequencer.Write, error) {
	if proposed.BlobKind != 0 {
		blob := store.Blob{Kind: store.BlobKind(proposed.BlobKind), Data: proposed.Blob}
		a.window.Blobs = append(a.window.Blobs, blob)
		return nil, nil
	}
	w, err := writeOf(proposed, time)
	if err != nil {
		return nil, err
	}

	// A write may name a blob, and can read it only from the store.
	if len(a.window.Blobs) > 0 {
		if err := a.commit(); err != nil {
			return nil, err
		}
	}
	added := a.window.Add(w)
	if !added {
		if err := a.commit(); err != nil {
			return nil, err
		}
		a.window.Add(w)
	}
	return w, nil
}

// addJoined puts a large entry together from its pages, and adds it. The commit that stores it drops the pages.
func (a *applier) addJoined(pieces *stored.Pieces, time int64) (*sequencer.Write, error) {
	// Which pages the store has must not depend on where this node cut its windows.
	if len(a.window.Blobs) > 0 || len(a.window.Dropped) > 0 {
		if err := a.commit(); err != nil {
			return nil, err
		}
	}
	proposed, pages, err := joinPages(a.follower.service.Store, pieces)
	if err != nil {
		return nil, err
	}
	w, err := a.addWhole(proposed, time)
	if err != nil {
		return nil, err
	}
	a.window.Dropped = append(a.window.Dropped, pages...)
	return w, nil
}

// commit stores the window with its cursor, only then answers the messages that end in it, and opens the next window.
//
// A window of barriers alone changes no log, so it moves the cursor in memory, and costs no sync.
func (a *applier) commit() error {
	f := a.follower
	cursor := f.cursor.clone()
	var marks []mark
	if a.hasEntries {
		// The cursor's digest covers the writes' chains, so it can move only once they have been applied.
		err := f.service.Sequencer.Follow(&a.window, func() ([]byte, error) {
			marks = a.advance(cursor)
			return cursor.encode()
		})
		if err != nil {
			return err
		}
	} else {
		marks = a.advance(cursor)
	}

	f.moveTo(cursor, marks, a.hasEntries)
	for _, s := range a.steps {
		switch {
		case s.end == nil:
		case s.end.passedOver:
			f.proposer.reject(s.end.proposal)
		default:
			f.proposer.resolve(s.end.proposal, s.end.writes)
		}
	}
	*a = applier{follower: f}
	return nil
}

// advance moves a cursor through the window's steps, and returns a mark for each message that it finishes.
func (a *applier) advance(cursor *cursor) (marks []mark) {
	for _, s := range a.steps {
		if s.end == nil {
			cursor.Entries++
			// Only this version's entries are applied. The message may be the marker, and the commit may fall within it.
			cursor.semantics = semantics
			if s.write != nil {
				cursor.Digest = digestAfter(cursor.Digest, s.write.World, s.write.Chain())
			}
			continue
		}
		hash := sha256.Sum256(s.end.message.data)
		cursor.Seq = s.end.message.seq
		cursor.Hash = hash[:]
		cursor.Entries = 0
		cursor.semantics = max(cursor.semantics, s.end.semantics)
		marks = append(marks, markOf(cursor.Seq, cursor.Digest))
	}
	return marks
}
