package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// resume applies the writes that a cursor from the store lists as deferred. The stream still has them, since a
// follower holds the trimming back before its first.
//
// It takes them one at a time and in the stream's order. So if one kills or stalls the follower, it is soon the first.
func (f *follower) resume(ctx context.Context, r *reader) error {
	var in *admitted
	for len(f.cursor.Deferred) > 0 {
		if err := f.checkHold(); err != nil {
			return err
		}
		next := f.cursor.Deferred[0]
		if f.isSkipped(placeOf(next)) {
			rest := f.cursor.clone()
			rest.Deferred = rest.Deferred[1:]
			f.moveTo(move{to: rest})
			continue
		}
		var err error
		if in == nil || in.seq != next.Message {
			in, err = f.fetchAgain(ctx, r, next)
		}
		if err == nil {
			err = f.applyDeferred(in.proposal, placeOf(next))
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", next.Message, err)
		}
	}
	return nil
}

// fetchAgain returns the message of a deferred write, which must be the one that the cursor passed.
func (f *follower) fetchAgain(ctx context.Context, r *reader, d *stored.Deferred) (*admitted, error) {
	messages, err := r.fetch(ctx, d.Message, 1)
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, fmt.Errorf("a replica of the stream %s doesn't have it", r.stream)
	}
	m := messages[0]
	if m.seq != d.Message {
		return nil, lastingHalt("the stream %s has a hole: this node needs message %d, which is gone", r.stream, d.Message)
	}
	hash := sha256.Sum256(m.data)
	if !bytes.HasPrefix(hash[:], d.Hash) {
		return nil, f.anotherMessageAt(m.seq)
	}
	proposal, err := decodeProposal(m.data)
	return &admitted{seq: m.seq, proposal: proposal}, err
}

func (f *follower) applyDeferred(proposal *stored.Proposal, at place) error {
	a := applier{follower: f}
	t := &task{place: at, deferred: true}
	proposed, err := a.read(proposal.Entries[at.Entry], t)
	if err != nil {
		return err
	}
	t.write, err = writeOf(proposed, proposal.Time)
	if err != nil {
		return err
	}
	f.backlog.add(t)
	return a.settle()
}
