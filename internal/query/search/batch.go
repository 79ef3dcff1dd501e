package search

import (
	"maps"

	"github.com/coppice/coppice/internal/storage/store"
)

// batchBytes is where a batch is written. Receipts wait behind its transaction, so it is about the size of a commit.
const batchBytes = 256 << 10

// batch is the summaries, of any worlds, that share a transaction and so a sync. It needs the index's lock.
type batch struct {
	index     *Index
	summaries []store.Summary
	bytes     int
	// reached is how far each world is indexed once the batch is written.
	reached map[string]progress
}

// add takes a world's next summary of tier 1, and those above it that it completes. They must be stored together, since
// only tier 1 is counted.
func (b *batch) add(world string, made []store.Summary) {
	if b.reached == nil {
		b.reached = map[string]progress{}
	}
	b.reached[world] = progress{edition: made[0].Edition, count: made[0].Number + 1}
	b.summaries = append(b.summaries, made...)
	for _, s := range made {
		b.bytes += len(s.Data)
	}
}

func (b *batch) isFull() bool { return b.bytes >= batchBytes }

// write stores the summaries, and leaves the batch empty even if that fails.
func (b *batch) write() error {
	x := b.index
	written := *b
	*b = batch{index: x}
	if len(written.summaries) == 0 {
		return nil
	}
	if err := x.store.PutSummaries(written.summaries); err != nil {
		return err
	}
	maps.Copy(x.done, written.reached)
	for _, s := range written.summaries {
		if s.Tier == 1 {
			x.handed.Delete(stretchKey{s.Edition, s.Number})
		}
	}
	return nil
}
