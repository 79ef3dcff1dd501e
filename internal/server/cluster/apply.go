package cluster

import (
	"cmp"
	"crypto/sha256"
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// applier takes consecutive messages past the cursor, in as few commits as their entries allow.
//
// It adds entries to the open window until it meets one that may need to read what the window holds: a write after a
// blob, or a write that can't share its world's turn. It then commits the window, and opens the next. That may happen
// within a message, which is why a cursor counts entries too.
//
// The window's writes go to the backlog. The applier keeps its blobs, and the steps by which the cursor is to move.
// The cursor takes them only with the commit.
type applier struct {
	follower *follower
	blobs    []store.Blob
	// dropped has the blobs to delete, such as the pages that those came in.
	dropped []store.BlobID
	// marks are the changes of one entry, which has a commit to itself.
	marks []*stored.MarkChange
	// actions are those that change no world.
	actions []*events.Action
	steps   []step
}

// step moves the cursor past one entry of a message or, if isEnd is set, past the message's end.
type step struct {
	in *admitted
	// task is the entry's. It is nil unless that is a write.
	task  *task
	isEnd bool
}

// admitted is a message that is being applied.
type admitted struct {
	seq      uint64
	hash     [sha256.Size]byte
	proposal *stored.Proposal
	// semantics is the version that is in force after the message.
	semantics byte
	// passedOver is set if some of its entries were not applied.
	passedOver bool
	// tasks has an element for each entry. It is nil for a blob, and for an entry that was passed before a restart.
	tasks []*task
}

// apply takes messages that go on from the cursor, and answers what this node proposed in them, as far as that is
// committed. It also commits the deferred writes whose turns have ended, for which it needs no message.
func (f *follower) apply(messages []message) error {
	a := applier{follower: f}
	// The cursor may be within the first message.
	done := int(f.cursor.Entries)
	inForce := f.cursor.semantics
	for _, m := range messages {
		if m.seq == f.orders.Hold.Message {
			if err := a.settle(); err != nil {
				return err
			}
			return f.stopAtHold()
		}
		in, err := f.admit(m, done, inForce)
		if err != nil {
			// The messages before this one are sound, and a node that is drained must have all of them.
			return cmp.Or(a.settle(), err)
		}
		if err := a.addMessage(in, done); err != nil {
			return err
		}
		done = 0
		inForce = in.semantics
	}
	return a.commit()
}

// admit decodes a message, unless it is to be skipped. The cursor has passed its first done entries already.
func (f *follower) admit(m message, done int, inForce byte) (*admitted, error) {
	in := &admitted{seq: m.seq, hash: sha256.Sum256(m.data), semantics: inForce}
	if f.orders.skipsRestFrom(place{Message: m.seq, Entry: uint32(done)}) {
		f.log.Warn("passing over a message, as `coppice cluster skip` has ordered", "message", m.seq, "from_entry", done)
		in.proposal = senderOf(m.data)
		in.passedOver = true
		return in, nil
	}
	proposal, err := f.proposalOf(m, inForce)
	if err != nil {
		return nil, err
	}
	in.proposal = proposal
	in.semantics = max(inForce, semanticsOf(m.data))
	return in, nil
}

// addMessage adds a message's entries, but for the first done of them, and then its end.
func (a *applier) addMessage(in *admitted, done int) error {
	f := a.follower
	for _, renewal := range in.proposal.Renewals {
		f.service.Hear(renewal.World, renewal.Shard, renewal.Session)
	}
	in.tasks = make([]*task, len(in.proposal.Entries))
	for i := done; i < len(in.tasks); i++ {
		at := place{Message: in.seq, Entry: uint32(i)}
		var err error
		if f.isSkipped(at) {
			in.passedOver = true
		} else {
			in.tasks[i], err = a.addEntry(in.proposal, at)
		}
		if errors.Is(err, errMalformed) {
			f.log.Warn("passing over an entry that no node sent; let only ingest publish to coppice.cluster.>",
				"message", in.seq, "entry", i, "cause", err)
			in.passedOver = true
		} else if err != nil {
			return err
		}
		a.steps = append(a.steps, step{in: in, task: in.tasks[i]})
	}
	a.steps = append(a.steps, step{in: in, isEnd: true})
	return nil
}

// addEntry puts an entry in the window, after committing whatever it may need. It returns nil unless that is a write.
func (a *applier) addEntry(proposal *stored.Proposal, at place) (*task, error) {
	if len(a.marks) > 0 {
		if err := a.commit(); err != nil {
			return nil, err
		}
	}
	t := &task{place: at}
	proposed, err := a.read(proposal.Entries[at.Entry], t)
	if err != nil {
		return nil, err
	}
	if proposed.BlobKind != 0 {
		return nil, a.addBlob(store.Blob{Kind: store.BlobKind(proposed.BlobKind), Data: proposed.Blob}, t.pages)
	}
	if proposed.Marking != nil {
		return nil, a.addMarking(proposed.Marking, t.pages)
	}
	if proposed.Action != nil && proposed.Upkeep == nil {
		a.actions = append(a.actions, proposed.Action)
		a.dropped = append(a.dropped, t.pages...)
		return nil, nil
	}
	t.write, err = writeOf(proposed, proposal.Time)
	if err != nil {
		return nil, err
	}
	if batch := t.write.Batch; batch != nil {
		a.follower.service.Hear(t.write.World, batch.Shard, batch.Session)
	}
	a.follower.service.WitnessServiceTime(t.write.ServiceTime)
	if err := a.makeWayFor(t); err != nil {
		return nil, err
	}
	a.follower.backlog.add(t)
	return t, nil
}

// read decodes an entry, and puts a large one together from its pages. It notes their ids and the size in a task.
func (a *applier) read(entry []byte, t *task) (*stored.Proposed, error) {
	proposed, err := decodeEntry(entry)
	if err != nil {
		return nil, err
	}
	t.bytes = len(entry)
	if proposed.BlobKind != 0 || proposed.Joined == nil {
		return proposed, nil
	}

	// Which pages the store has must not depend on where this node cut its windows, or on what it has deferred.
	f := a.follower
	switch {
	case f.backlog.imports > 0 || f.backlog.usesAnyOf(proposed.Joined):
		err = a.settle()
	case a.changesBlobs():
		err = a.commit()
	}
	if err != nil {
		return nil, err
	}
	proposed, t.pages, err = joinPages(f.service.Store, proposed.Joined)
	t.bytes = proposed.SizeVT()
	return proposed, err
}

// addBlob adds a blob, and the pages that it came in. The commit that stores it drops those.
func (a *applier) addBlob(blob store.Blob, pages []store.BlobID) error {
	if a.follower.backlog.imports > 0 {
		if err := a.settle(); err != nil {
			return err
		}
	}
	a.blobs = append(a.blobs, blob)
	a.dropped = append(a.dropped, pages...)
	return nil
}

// addMarking adds changes of marks. They depend on what every earlier entry has stored.
func (a *applier) addMarking(marking *stored.Marking, pages []store.BlobID) error {
	if err := a.settle(); err != nil {
		return err
	}
	a.marks = marking.Changes
	a.dropped = pages
	return nil
}

func (a *applier) changesBlobs() bool {
	return len(a.blobs) > 0 || len(a.dropped) > 0 || len(a.marks) > 0
}

// makeWayFor commits until a task can join the backlog.
func (a *applier) makeWayFor(t *task) error {
	b := a.follower.backlog
	var err error
	switch {
	case b.mustSettleBefore(t.write):
		err = a.settle()
	case a.changesBlobs(), b.needsCommitBefore(t.write):
		// A write may name a blob, and can read it only from the store.
		err = a.commit()
	}
	if err != nil {
		return err
	}
	if err := a.awaitManifests(t.write); err != nil {
		return err
	}
	mustWait := func() bool { return b.isBehind(t.write.World) && b.isFull() }
	if !mustWait() {
		return nil
	}
	return a.commitWhile(mustWait)
}

// settle commits the window, and every deferred write. It is the barrier between all earlier and all later entries.
func (a *applier) settle() error {
	return a.commitWhile(func() bool { return len(a.follower.backlog.lanes) > 0 })
}

// commitWhile commits the window, and then each turn as it ends, while a condition holds that implies a running one.
func (a *applier) commitWhile(holds func() bool) error {
	for {
		if err := a.commit(); err != nil {
			return err
		}
		if !holds() {
			return nil
		}
		a.follower.backlog.awaitTurn()
	}
}
