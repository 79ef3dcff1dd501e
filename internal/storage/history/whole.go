package history

import (
	"fmt"
	"iter"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/parts"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
	"github.com/coppice/coppice/snapshot"
)

// Log is all that one world keeps of its history, wherever that lies.
type Log struct {
	// Base is nil if nothing has been trimmed.
	Base *stored.Base
	// Records are those after the base. They can be gone through more than once.
	Records iter.Seq2[*stored.Record, error]
}

// LogOf returns a world's log up to a seq that ends a batch.
func (h *History) LogOf(name string, through uint64) (log Log, err error) {
	from := h.store.Head(name).GetBase()
	if from > 0 {
		log.Base, err = h.store.Base(name)
	}
	log.Records = h.store.Records(name, from+1, through)
	return log, err
}

// Prove folds a log from its start, as a service would that had nothing else,
// and returns the state and the blobs that it took. A copy of a world is whole if it has those.
//
// It first lists the blobs that the log names, and then folds with just these in
// reach. So a blob that the list overlooks fails here, and not at a later load.
func (log Log) Prove(designs *design.Library) (w *world.World, blobs []store.BlobID, err error) {
	// The log may come from a file, and its facts have passed no check.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("folding fails: %v", cause)
		}
	}()
	needs := Needs{Designs: designs}
	earlier, err := log.survey(&needs)
	if err != nil {
		return nil, nil, err
	}
	listed := map[design.Hash]bool{}
	for _, id := range needs.IDs {
		listed[id.Hash] = true
	}
	source := &forward{log: log, uses: earlier, kept: map[uint64]*world.World{}}
	source.designs = design.NewLibrary(func(hash design.Hash) ([]byte, error) {
		if !listed[hash] {
			return nil, fmt.Errorf("%s: %w", hash, store.ErrNoBlob)
		}
		return designs.Bytes(hash)
	})
	w, err = source.fold()
	return w, needs.IDs, err
}

// survey adds the blobs that a log names to needs. It returns, for each seq, how many facts bring its state back.
func (log Log) survey(needs *Needs) (earlier map[uint64]int, err error) {
	for w, err := range parts.Skim(log.Base, needs.Designs) {
		if err != nil {
			return nil, err
		}
		if err := needs.state(w); err != nil {
			return nil, err
		}
	}
	earlier = map[uint64]int{}
	for record, err := range log.Records {
		if err != nil {
			return nil, err
		}
		for _, fact := range record.Events {
			if err := needs.event(fact); err != nil {
				return nil, err
			}
			if seq := kinds.EarlierSeq(fact); seq != 0 {
				earlier[seq]++
			}
		}
	}
	return earlier, nil
}

// forward is the projection.Source of one pass through a log. It keeps each
// earlier state from its own seq until the last fact that brings it back.
type forward struct {
	log     Log
	designs *design.Library
	uses    map[uint64]int
	kept    map[uint64]*world.World
}

func (f *forward) Designs() *design.Library { return f.designs }

func (f *forward) Staged(hash design.Hash) (*world.World, error) {
	return snapshot.Staged(hash, f.designs)
}

func (f *forward) StateAt(seq uint64) (*world.World, error) {
	w := f.kept[seq]
	if w == nil {
		return stateInBase(f.log.Base, seq, f.designs)
	}
	f.uses[seq]--
	if f.uses[seq] == 0 {
		delete(f.kept, seq)
	}
	return w, nil
}

func (f *forward) fold() (w *world.World, err error) {
	w = world.New()
	if base := f.log.Base; base != nil {
		if w, err = stateInBase(base, base.Seq, f.designs); err != nil {
			return nil, err
		}
	}
	for record, err := range f.log.Records {
		if err != nil {
			return nil, err
		}
		for _, fact := range record.Events {
			if err := projection.Fold(w, f, record, fact); err != nil {
				return nil, err
			}
			if f.uses[w.Seq] > 0 {
				f.kept[w.Seq] = w.Freeze()
			}
		}
	}
	for _, seq := range SlotSeqs(w) {
		if seq <= f.log.Base.GetSeq() && !hasState(f.log.Base, seq) {
			return nil, fmt.Errorf("the state of the slot at seq %d is missing", seq)
		}
	}
	return w, nil
}
