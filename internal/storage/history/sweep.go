package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Grace is how long a blob stays after it was found unused.
const Grace = 24 * time.Hour

const (
	// changesAtOnce keeps a transaction short, since receipts wait behind it.
	changesAtOnce = 1000
	// mostNewlyUnused bounds the memory of a sweep, however much has been staged.
	mostNewlyUnused = 100_000
)

// Sweep frees the blobs that nothing refers to, while writes go on.
//
// A write names a blob some time after it has checked for it, and no lock spans the two. So it takes two sweeps, a
// grace apart, to free one:
//
//  1. A sweep reads every world's base and log, and marks each blob that they don't need with the time.
//  2. A request that stages or names a marked blob stores it again, with all that it names. That clears the marks.
//  3. A later sweep frees a blob that is still unneeded, and whose mark has stood for the grace. The deletion says
//     which mark it expects, so it does nothing if step 2 has come in between.
//
// The invariant is that an unmarked blob, and all that it names, is there for at least a grace.
type Sweep struct {
	// Now is the time for new marks. A blob that was marked by Due is freed.
	Now, Due time.Time
	// WithoutGrace frees all unused blobs at once. Nothing else may use the store.
	WithoutGrace bool
	// Commit gives changes their place among the writes, and returns once they are stored.
	Commit func(*stored.Marking) error
}

// Swept is what a sweep did.
type Swept struct {
	// Freed is the bytes that are gone, and Waiting those that are unused but within their grace.
	Freed, Waiting int64
	// Oldest is the time of the earliest mark that is left, or zero.
	Oldest time.Time
	// Unfinished says that there was too much for one sweep.
	Unfinished bool
}

// sweeping is one sweep under way.
type sweeping struct {
	Sweep
	Swept
	history *History
	// used has what the worlds and the kept manifests need. fresh has the other unmarked blobs, and all that they name.
	used, fresh map[store.BlobID]bool
	pending     []*stored.MarkChange
}

// Sweep makes one sweep. It can be cut off and repeated.
func (h *History) Sweep(ctx context.Context, sweep Sweep) (Swept, error) {
	s := &sweeping{Sweep: sweep, history: h}
	if err := s.findNeeds(ctx); err != nil {
		return Swept{}, err
	}
	for blob, err := range h.store.ListBlobs(design.Hash{}) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return Swept{}, err
		}
		if change := s.judge(blob); change != nil {
			s.pending = append(s.pending, change)
		}
		if len(s.pending) < changesAtOnce {
			continue
		}
		if err := s.flush(); err != nil {
			return Swept{}, err
		}
	}
	return s.Swept, s.flush()
}

func (s *sweeping) findNeeds(ctx context.Context) error {
	needs := Needs{Designs: s.history.designs}
	for _, head := range s.history.store.Heads() {
		if err := s.history.addNeedsOf(ctx, head.World, &needs); err != nil {
			return fmt.Errorf("world %s: %w", head.World, err)
		}
	}
	if err := s.addMarked(store.Kept, &needs); err != nil {
		return err
	}
	usedCount := len(needs.IDs)
	if !s.WithoutGrace {
		if err := s.addMarked(store.Unmarked, &needs); err != nil {
			return err
		}
	}
	s.used = setOf(needs.IDs[:usedCount])
	s.fresh = setOf(needs.IDs[usedCount:])
	return nil
}

// addNeedsOf adds what a world needs. It begins again if a trim or a restore takes away what it was reading.
func (h *History) addNeedsOf(ctx context.Context, name string, needs *Needs) error {
	for {
		edition := h.store.Edition(name)
		head := h.store.Head(name)
		log, err := h.LogOf(name, head.Seq)
		if err == nil {
			_, err = log.until(ctx).survey(needs)
		}
		if edition.Check() != nil {
			continue
		}
		if h.store.Head(name).Base == head.Base || !errors.Is(err, store.ErrTrimmed) {
			return err
		}
	}
}

// until returns a log whose records end in an error once ctx has ended.
func (log Log) until(ctx context.Context) Log {
	records := log.Records
	log.Records = func(yield func(*stored.Record, error) bool) {
		for record, err := range records {
			if !yield(record, errors.Join(err, ctx.Err())) {
				return
			}
		}
	}
	return log
}

// addMarked adds the blobs that have one mark, and all that they name.
func (s *sweeping) addMarked(mark store.Mark, needs *Needs) error {
	before := len(needs.IDs)
	for blob, err := range s.history.store.ListBlobs(design.Hash{}) {
		if err != nil {
			return err
		}
		if blob.Mark != mark {
			continue
		}
		if mark == store.Unmarked && len(needs.IDs)-before >= mostNewlyUnused {
			s.Unfinished = true
			return nil
		}
		// An import's piece may be gone by now, and a salvage may have lost a design. No world needs either.
		if err := needs.Add(blob.ID.Hash, blob.ID.Kind); err != nil && !errors.Is(err, store.ErrNoBlob) {
			return err
		}
	}
	return nil
}

// judge returns what is to change about a blob, or nil.
func (s *sweeping) judge(blob store.Listed) *stored.MarkChange {
	switch {
	case blob.Mark == store.Kept:
		return nil
	case s.used[blob.ID] && blob.Mark == store.Unmarked:
		return nil
	case s.used[blob.ID]:
		return blob.Remark(store.Unmarked)
	case s.fresh[blob.ID]:
		// A blob that is marked already gets the new time too, so that it doesn't go before one that names it.
		s.wait(blob.Bytes, store.UnusedAt(s.Now))
		return blob.Remark(store.UnusedAt(s.Now))
	case s.WithoutGrace, s.isDue(blob.Mark):
		s.Freed += blob.Bytes
		return blob.Free()
	case blob.Mark.IsUnused():
		s.wait(blob.Bytes, blob.Mark)
	}
	// An unmarked blob that gets here was staged during this sweep, or is left for the next.
	return nil
}

// isDue frees nothing in an unfinished sweep, which doesn't know all that the unmarked blobs name.
func (s *sweeping) isDue(mark store.Mark) bool {
	return mark.IsUnused() && mark <= store.UnusedAt(s.Due) && !s.Unfinished
}

func (s *sweeping) wait(bytes int64, since store.Mark) {
	s.Waiting += bytes
	if at := time.UnixMicro(int64(since)); s.Oldest.IsZero() || at.Before(s.Oldest) {
		s.Oldest = at
	}
}

func (s *sweeping) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	marking := &stored.Marking{Changes: s.pending}
	s.pending = nil
	return s.Commit(marking)
}

func setOf(ids []store.BlobID) map[store.BlobID]bool {
	set := make(map[store.BlobID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
