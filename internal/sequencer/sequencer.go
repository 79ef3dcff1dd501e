// Package sequencer gives writes their order and their time, has the projection
// decide and fold them, and commits them in groups. It is the only writer of the log.
package sequencer

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/history"
	"github.com/coppice/coppice/internal/store"
)

// Tuning changes when the sequencer does its housekeeping, but no result. Zero fields take their defaults.
type Tuning struct {
	// MinTail is the fewest facts between two snapshots of a world.
	MinTail int
	// TailFactor is by how much a tail must outgrow the snapshot that would replace it.
	TailFactor float64
	// Idle is how long an unused world stays in memory.
	Idle time.Duration
}

const (
	defaultMinTail = 20_000
	// With this factor snapshots take a fraction of the log's space, and a
	// rebuild costs a few times the state's size however long the history is.
	defaultTailFactor = 3
	defaultIdle       = 5 * time.Minute
	queueLength       = 4096
)

// Sequencer is safe for concurrent use.
type Sequencer struct {
	store   *store.Store
	history *history.History
	log     *slog.Logger
	tuning  Tuning

	queue     chan *Write
	residents residents
	snapshots snapshotQueue

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Write is one of a batch, a decision, and blobs to stage.
type Write struct {
	World string

	Batch *events.Batch
	ID    ulid.ULID
	// Digest tells a batch that is sent again from another with the same id.
	Digest []byte

	Decision *events.Decision
	Blobs    []store.Blob

	receipt *events.Receipt
	err     error
	done    chan struct{}
}

// Start runs a sequencer until it is closed.
func Start(s *store.Store, h *history.History, log *slog.Logger, tuning Tuning) *Sequencer {
	ctx, stop := context.WithCancel(context.Background())
	q := &Sequencer{
		store: s, history: h, log: log, stop: stop,
		tuning:    Tuning{cmp.Or(tuning.MinTail, defaultMinTail), cmp.Or(tuning.TailFactor, defaultTailFactor), cmp.Or(tuning.Idle, defaultIdle)},
		queue:     make(chan *Write, queueLength),
		snapshots: snapshotQueue{wake: make(chan struct{}, 1)},
	}
	q.running.Go(q.writeGroups)
	q.running.Go(func() { q.writeSnapshots(ctx) })
	q.running.Go(func() { q.evictIdle(ctx) })
	return q
}

// Close must follow the last Submit.
func (q *Sequencer) Close() {
	close(q.queue)
	q.stop()
	q.running.Wait()
}

// Submit takes over a checked write, and returns once it is on disk. A refusal
// is an *events.Error; after any other error the write may have been stored.
// Staging has no receipt.
func (q *Sequencer) Submit(w *Write) (*events.Receipt, error) {
	if w.Blobs == nil {
		if err := q.warm(w); err != nil {
			return nil, err
		}
	}
	w.done = make(chan struct{})
	q.queue <- w
	<-w.done
	return w.receipt, w.err
}
