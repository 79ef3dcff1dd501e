package search

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
)

// The log is cut into pages, and a tree of summaries stands over them. A summary lists the terms below it, each with a
// bit for every child that has it. It is written once, when its last page is full.
//
// Each turn hands over its facts' terms in a [Draft], and they wait in memory until their summary is full. What was not
// handed over, as before a restart or in an import, or has had to give way since, is read from the log.
const (
	pageEvents = 256
	fanBits    = 5
	fan        = 1 << fanBits
	topTier    = 6

	// indexEvery is how often the indexer looks for what no turn has told it of.
	indexEvery = 2 * time.Second
	// linger lets the summaries of busy worlds gather into fewer transactions.
	linger = 100 * time.Millisecond
	// busyPause keeps the indexer to a quarter of a core while it reads the log of a world that is being written.
	busyPause = 3
	// handedAge is how long the terms of a world that has gone quiet stay in memory.
	handedAge = 2 * time.Minute
)

// span is how many events a node of a tier covers. A page is tier 0.
func span(tier int) uint64 { return pageEvents << (fanBits * tier) }

// Index searches the worlds of a store. It is safe for concurrent use.
type Index struct {
	store *store.Store

	// handed holds what turns have handed over of the summaries that are not written yet.
	handed *budget.Cache[stretchKey, stretch]
	// filled wakes the indexer when one of those is full.
	filled chan struct{}

	// mu is held while summaries are made, and guards done.
	mu sync.Mutex
	// done counts each world's summaries of tier 1.
	done map[string]progress
}

// progress is a count of summaries, which holds for as long as its edition.
type progress struct {
	edition store.Edition
	count   uint64
}

// NewIndex returns the index of a store. Searches are right however far behind it is, only slower.
func NewIndex(s *store.Store) *Index { return NewIndexWithin(s, budget.New(0)) }

// NewIndexWithin is [NewIndex] with a budget for what turns hand over.
func NewIndexWithin(s *store.Store, memory *budget.Budget) *Index {
	return &Index{
		store:  s,
		handed: budget.NewCache[stretchKey, stretch](memory),
		filled: make(chan struct{}, 1),
		done:   map[string]progress{},
	}
}

// Run keeps the index up until ctx ends.
func (x *Index) Run(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(indexEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-x.filled:
			clock.Pause(ctx, linger)
		case now := <-ticker.C:
			x.handed.Forget(now.Add(-handedAge))
		}
		x.catchUpAll(ctx, log)
	}
}

// catchUpAll makes one pass over the worlds.
func (x *Index) catchUpAll(ctx context.Context, log *slog.Logger) {
	// A summary would raise the file's format, and so bar the way back for a service that has yet to take a write.
	if x.store.HasEarlierFormat() {
		return
	}
	warn := func(err error, about ...any) {
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrReplaced) {
			log.Warn("cannot index; lookups will be slower", append(about, "cause", err)...)
		}
	}
	warn(x.store.DropFormerSummaries(ctx))
	x.mu.Lock()
	defer x.mu.Unlock()
	b := batch{index: x}
	for _, head := range x.store.Heads() {
		if err := b.catchUp(ctx, head.World); err != nil {
			warn(err, "world", head.World)
		}
	}
	warn(b.write())
}

// CatchUp summarises what a world's log holds now.
func (x *Index) CatchUp(ctx context.Context, world string) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	b := batch{index: x}
	err := b.catchUp(ctx, world)
	return errors.Join(err, b.write())
}

// catchUp adds the summaries that a world lacks, and writes the batch whenever that is full.
func (b *batch) catchUp(ctx context.Context, world string) error {
	x := b.index
	edition := x.store.Edition(world)
	head := x.store.Head(world)
	full := head.GetSeq() / span(1)
	if full == 0 {
		return nil
	}
	done, err := x.countDone(edition, world)
	if err != nil {
		return err
	}
	for n := max(done, head.Base/span(1)); n < full; n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		began := time.Now()
		seq := x.store.Head(world).Seq
		readLog, err := b.summarise(edition, world, n)
		if err != nil {
			return err
		}
		if readLog && x.store.Head(world).Seq != seq {
			clock.Pause(ctx, busyPause*time.Since(began))
		}
		runtime.Gosched()
		if b.isFull() {
			if err := b.write(); err != nil {
				return err
			}
		}
	}
	return nil
}

// countDone counts the stored summaries of tier 1 of a world's edition. It needs the lock.
func (x *Index) countDone(edition store.Edition, world string) (uint64, error) {
	if known := x.done[world]; known.edition == edition {
		return known.count, nil
	}
	count, err := x.store.CountSummaries(world)
	if err == nil {
		x.done[world] = progress{edition: edition, count: count}
	}
	return count, err
}

// ForgetTrimmed deletes the summaries of history that is gone.
func (x *Index) ForgetTrimmed() error {
	for _, head := range x.store.Heads() {
		edition := x.store.Edition(head.World)
		base := x.store.Head(head.World).Base // The listed head may be of an earlier edition.
		for tier := 1; tier <= topTier && base >= span(tier); tier++ {
			if err := x.store.DropSummaries(edition, tier, base/span(tier)); err != nil {
				return err
			}
		}
	}
	return nil
}

// children returns a bit for each child of a node that may match. Without a sound summary, all may.
func (x *Index) children(world string, q *query, tier int, n uint64) uint32 {
	all := ^uint32(0)
	if q.isEmpty() || (n+1)*span(tier) > x.store.Head(world).GetSeq() {
		return all
	}
	// The log is the truth, and after a failure the search reads that.
	_, _ = x.store.ReadSummary(world, tier, n, func(data []byte) { all = q.matching(data) })
	return all
}
