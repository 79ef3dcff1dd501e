// Package sequencer gives writes their order and their time, has the projection
// decide and fold them, and commits them in groups. It is the only writer of the log.
//
// Each world takes its turns in a goroutine of its own, so worlds use all cores
// and a slow one delays no other. Their turns share one transaction and one sync.
package sequencer

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/workers"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Tuning changes when the sequencer does its housekeeping, but no result. Zero fields take their defaults.
type Tuning struct {
	// MinTail is the fewest facts between two snapshots of a world.
	MinTail int
	// TailFactor is by how much a tail must outgrow the snapshot that would replace it.
	TailFactor float64
	// Idle is how long an unused world stays in memory.
	Idle time.Duration
	// MaxWorlds bounds the worlds in memory. The least recently used make room.
	MaxWorlds int
	// Committed, if set, is told of each transaction that is on disk.
	Committed func(facts, bytes int, took time.Duration)
}

const (
	defaultMinTail = 20_000
	// With this factor snapshots take a fraction of the log's space, and a
	// rebuild costs a few times the state's size however long the history is.
	defaultTailFactor = 3
	defaultIdle       = 5 * time.Minute
	defaultMaxWorlds  = 20_000
)

// Sequencer is safe for concurrent use.
type Sequencer struct {
	store   *store.Store
	history *history.History
	log     *slog.Logger
	tuning  Tuning

	turns *workers.Pool
	runs  chan pendingRun
	// applying counts the goroutines that may have a run to come, and allApplied tells when it falls to 0.
	applying   atomic.Int32
	allApplied chan struct{}
	residents  residents
	snapshots  snapshotQueue

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Write is a batch, a decision or some upkeep.
type Write struct {
	World string

	Batch *events.Batch
	ID    ulid.ULID
	// Digest tells a batch that is sent again from another with the same id.
	Digest []byte

	// Rollback is the plan of a batch that opens one.
	Rollback *undo.Plan

	Decision *events.Decision
	Upkeep   *stored.Upkeep

	// Time, in Unix microseconds, is set if the write was ordered elsewhere.
	Time int64

	chain   []byte
	receipt *events.Receipt
	err     error
	done    chan struct{}
}

// Start runs a sequencer until it is closed.
func Start(s *store.Store, h *history.History, log *slog.Logger, tuning Tuning) *Sequencer {
	ctx, stop := context.WithCancel(context.Background())
	tuning.MinTail, tuning.TailFactor = cmp.Or(tuning.MinTail, defaultMinTail), cmp.Or(tuning.TailFactor, defaultTailFactor)
	tuning.Idle, tuning.MaxWorlds = cmp.Or(tuning.Idle, defaultIdle), cmp.Or(tuning.MaxWorlds, defaultMaxWorlds)
	q := &Sequencer{
		store: s, history: h, log: log, stop: stop, tuning: tuning, turns: workers.New(), allApplied: make(chan struct{}, 1),
		runs:      make(chan pendingRun),
		residents: residents{worlds: map[string]*resident{}, most: tuning.MaxWorlds},
		snapshots: snapshotQueue{wake: make(chan struct{}, 1)},
	}
	q.running.Go(q.commitGroups)
	q.running.Go(func() { q.writeSnapshots(ctx) })
	q.running.Go(func() { q.evictIdle(ctx) })
	return q
}

// Close must follow the last Submit.
func (q *Sequencer) Close() {
	q.turns.Close()
	close(q.runs)
	q.stop()
	q.running.Wait()
}

// Submit takes over a checked write, and returns once it is on disk. A refusal
// is an *events.Error; after any other error the write may have been stored.
func (q *Sequencer) Submit(w *Write) (*events.Receipt, error) {
	r, err := q.residents.admit(w.World)
	if err != nil {
		return nil, err
	}
	defer q.residents.release(r)
	if w.done = make(chan struct{}); r.queue.push(w) {
		q.applying.Add(1) // Its goroutine may have to wait for a core.
		q.turns.Go(func() {
			for first := r.queue.next(); first != nil; first = r.queue.next() {
				q.takeTurn(r, first)
			}
			q.applied()
		})
	}
	<-w.done
	return w.receipt, w.err
}

// Stage returns once a blob is on disk.
func (q *Sequencer) Stage(blob store.Blob) error {
	run := q.store.NewRun("")
	run.AddBlob(blob)
	q.applying.Add(1)
	defer q.applied()
	return q.commit(run, nil, nil)
}
