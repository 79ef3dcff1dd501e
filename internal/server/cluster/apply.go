package cluster

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// applier commits a run of messages, in as few windows as their writes allow.
type applier struct {
	*follower
	window sequencer.Window
	steps  []step
	// writes are those of the entries of the message in hand.
	writes []*sequencer.Write
	// dirty is set if the window holds anything to store.
	dirty bool
}

// step is an entry of the open window or, with a message, the end of that.
type step struct {
	write *sequencer.Write

	message  *message
	proposal *stored.Proposal
	writes   []*sequencer.Write
}

func (f *follower) apply(run []message) error {
	a := applier{follower: f}
	done := int(f.cursor.Entries)
	for i := range run {
		proposal, err := f.proposalOf(run[i])
		if err != nil {
			return errors.Join(a.commit(), err)
		}
		a.writes = make([]*sequencer.Write, len(proposal.Entries))
		for n := done; n < len(proposal.Entries); n++ {
			if a.writes[n], err = a.add(proposal.Entries[n], proposal.Time); err != nil {
				return fmt.Errorf("message %d: %w", run[i].seq, err)
			}
			a.steps, a.dirty = append(a.steps, step{write: a.writes[n]}), true
		}
		a.steps, done = append(a.steps, step{message: &run[i], proposal: proposal, writes: a.writes}), 0
	}
	return a.commit()
}

// proposalOf takes what Coppice didn't send for a barrier, as every follower does.
func (f *follower) proposalOf(m message) (*stored.Proposal, error) {
	proposal := new(stored.Proposal)
	switch data, ours := bytes.CutPrefix(m.data, []byte(magic)); {
	case ours && len(data) > 0 && data[0] > semantics:
		return nil, halt{fmt.Errorf("message %d is from a later version of Coppice; upgrade this node", m.seq), false}
	case !ours || len(data) == 0 || proposal.UnmarshalVT(data[1:]) != nil:
		f.log.Warn("passing over a message that no node sent; let only ingest publish to coppice.cluster.>", "message", m.seq)
		proposal = new(stored.Proposal)
	}
	return proposal, nil
}

// add puts an entry in the window, after committing that if the entry may need what it holds.
func (a *applier) add(entry []byte, time int64) (*sequencer.Write, error) {
	p := new(stored.Proposed)
	if err := p.UnmarshalVT(entry); err != nil {
		return nil, err
	}
	if p.BlobKind != 0 {
		a.window.Blobs = append(a.window.Blobs, store.Blob{Kind: store.BlobKind(p.BlobKind), Data: p.Blob})
		return nil, nil
	}
	if len(a.window.Blobs) > 0 {
		if err := a.commit(); err != nil {
			return nil, err
		}
	}
	if p.Joined != nil {
		return a.join(p.Joined, time)
	}
	w := &sequencer.Write{World: p.World, Batch: p.Batch, Digest: p.Digest, Rollback: undo.Decode(p.Rollback), Decision: p.Decision, Upkeep: p.Upkeep, Time: time}
	if w.ID = ulid.ULID(p.Id); a.window.Add(w) {
		return w, nil
	}
	err := a.commit()
	a.window.Add(w)
	return w, err
}

func (a *applier) join(pieces *stored.Pieces, time int64) (*sequencer.Write, error) {
	var entry []byte
	for _, hash := range pieces.Hashes {
		page, err := a.keeper.Store.Blob(design.HashFrom(hash))
		if err != nil {
			return nil, err
		}
		entry = append(entry, page[saltBytes:]...)
	}
	w, err := a.add(entry, time)
	for _, hash := range pieces.Hashes {
		a.window.Dropped = append(a.window.Dropped, store.BlobID{Hash: design.HashFrom(hash), Kind: store.PageBlob})
	}
	return w, err
}

// commit stores the window with its cursor, and only then answers. Barriers alone cost no sync.
func (a *applier) commit() (err error) {
	cursor := proto.CloneOf(a.cursor)
	var marks []mark
	advance := func() ([]byte, error) {
		for _, s := range a.steps {
			if cursor.Entries++; s.write != nil {
				cursor.Digest = digestAfter(cursor.Digest, s.write.World, s.write.Chain())
			} else if s.message != nil {
				hash := sha256.Sum256(s.message.data)
				cursor.Seq, cursor.Hash, cursor.Entries = s.message.seq, hash[:], 0
				marks = append(marks, mark{cursor.Seq, [digestBytes]byte(cursor.Digest)})
			}
		}
		return cursor.MarshalVT()
	}
	if a.dirty {
		err = a.keeper.Sequencer.Follow(&a.window, advance)
	} else {
		_, err = advance()
	}
	if err != nil {
		return err
	}
	a.moveTo(cursor, marks, a.dirty)
	for _, s := range a.steps {
		if s.message != nil {
			a.resolve(s.proposal, s.writes)
		}
	}
	a.window, a.steps, a.dirty = sequencer.Window{}, nil, false
	return nil
}

const digestBytes = 16

func digestAfter(digest []byte, world string, chain []byte) []byte {
	sum := sha256.Sum256(slices.Concat(digest, []byte(world), []byte{0}, chain))
	return sum[:digestBytes]
}
