package store

import (
	"errors"
	"fmt"
	"io"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Import fills the run of a world that doesn't exist from the backup of one world, whatever that was called.
// A replacement takes only a backup of its own world.
func (r *Run) Import(in io.Reader) error {
	var name string
	var goal *stored.Head
	// Blocks are read with the file's own designs alone, so that every node of a cluster makes the same of them.
	brought := map[design.Hash][]byte{}
	places := newPlaceLists(func(hash design.Hash) ([]byte, error) {
		data, ok := brought[hash]
		if !ok {
			return nil, fmt.Errorf("the file lacks the design %s", hash)
		}
		return data, nil
	})
	for entry, err := range ArchiveEntries(in) {
		if err != nil {
			return err
		}
		switch item := entry.Item.(type) {
		case *stored.Entry_Begin:
			if name != "" || item.Begin.World == "" {
				return errors.New("it is a backup of a whole service, and not of one world")
			}
			name = item.Begin.World
			if r.replaces && name != r.world {
				return fmt.Errorf("it holds world %.80s", name)
			}
		case *stored.Entry_Head:
			goal = item.Head
		case *stored.Entry_Blob:
			var blob Blob
			blob, err = blobOf(item.Blob)
			brought[design.HashOf(blob.Data)] = blob.Data
			r.AddBlob(blob)
		case *stored.Entry_Block:
			err = r.importBlock(item.Block, &places)
		default:
			err = r.importEntry(entry, name, goal)
		}
		if err != nil {
			return err
		}
	}
	if goal.GetSeq() == 0 {
		return errors.New("it holds no world")
	}
	err := r.arriveAt(goal)
	r.Head().Deleted = false
	return err
}

func (r *Run) importBlock(value []byte, places *placeLists) error {
	b, err := decodeBlock(value)
	if err != nil {
		return err
	}
	reader := places.newReader()
	defer reader.release()
	for segment, data := range b.segments() {
		frames, err := reader.framesAfter(r.seq(), r.Chain(), segment, data)
		if err != nil {
			return err
		}
		if _, err := r.adopt(segment.Head, frames, design.Hash{}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) importEntry(entry *stored.Entry, name string, goal *stored.Head) error {
	switch item := entry.Item.(type) {
	case *stored.Entry_Base:
		base, err := decodeBase(item.Base.Value)
		if err != nil || r.seq() > 0 {
			return errors.Join(err, errors.New("its base can't be used"))
		}
		return r.SetBase(base)
	case *stored.Entry_Outcome:
		outcome := new(stored.Outcome)
		err := outcome.UnmarshalVT(item.Outcome.Value)
		id, world := splitOutcomeKey(item.Outcome.Key)
		if world == name && outcome.GetReceipt().GetSeq() <= r.seq() && !outcomeIsDead(outcome, goal) {
			r.SetOutcome(id, outcome)
		}
		return err
	}
	return nil
}

// NewBase returns the base that the run has been given, or nil.
func (r *Run) NewBase() (*stored.Base, error) {
	if r.newBase == nil {
		return nil, nil
	}
	return decodeBase(r.newBase)
}

// Blobs returns those that have been added to the run.
func (r *Run) Blobs() []Blob { return r.blobs }

// Records yields the records that the run has gathered, and stops at the first error.
func (r *Run) Records(yield func(*stored.Record, error) bool) {
	reader := r.store.places.newReader()
	defer reader.release()
	for _, s := range r.segments {
		frames, err := reader.framesOf(s.entry(r.head), s.appendTo(nil))
		if err != nil {
			yield(nil, err)
			return
		}
		for _, f := range frames {
			record, err := f.decode()
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}
