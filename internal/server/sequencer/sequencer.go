package sequencer

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/pace"
	"github.com/coppice/coppice/internal/base/workers"
	"github.com/coppice/coppice/internal/model/world"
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
	// Readers, if set, are handed the facts of each commit.
	Readers *Readers
	// Now gives a time to each write that comes without one. By default it is the machine's.
	Now func() time.Time
}

const (
	defaultMinTail = 20_000
	// With this factor snapshots take a fraction of the log's space, and a
	// rebuild costs a few times the state's size however long the history is.
	defaultTailFactor = 3
	defaultIdle       = 5 * time.Minute
	defaultMaxWorlds  = 20_000
)

func (t Tuning) withDefaults() Tuning {
	t.MinTail = cmp.Or(t.MinTail, defaultMinTail)
	t.TailFactor = cmp.Or(t.TailFactor, defaultTailFactor)
	t.Idle = cmp.Or(t.Idle, defaultIdle)
	t.MaxWorlds = cmp.Or(t.MaxWorlds, defaultMaxWorlds)
	if t.Now == nil {
		t.Now = time.Now
	}
	return t
}

// Sequencer orders, applies and commits the writes of one store's worlds. It is safe for concurrent use.
type Sequencer struct {
	store   *store.Store
	history *history.History
	log     *slog.Logger
	tuning  Tuning

	residents residents
	// writers has the goroutines that serve the worlds' queues.
	writers   *workers.Pool
	commits   *groupCommit
	snapshots snapshotQueue
	// traffic hears of each batch.
	traffic pace.Traffic
	cores   pace.Cores

	// background waits for the goroutines that commit, write snapshots and evict. stop ends the last two.
	background sync.WaitGroup
	stop       context.CancelFunc
}

// Start runs a sequencer until it is closed.
func Start(s *store.Store, h *history.History, log *slog.Logger, tuning Tuning) *Sequencer {
	tuning = tuning.withDefaults()
	ctx, stop := context.WithCancel(context.Background())
	q := &Sequencer{
		store:     s,
		history:   h,
		log:       log,
		tuning:    tuning,
		residents: residents{worlds: map[string]*resident{}, limit: tuning.MaxWorlds},
		writers:   workers.New(),
		snapshots: snapshotQueue{wake: newSignal()},
		stop:      stop,
	}
	q.commits = newGroupCommit(func(runs []*store.Run) error { return q.commitRuns(runs, nil) }, q.cores.Wait)
	q.background.Go(q.commits.serve)
	q.background.Go(func() { q.writeSnapshots(ctx) })
	q.background.Go(func() { q.evictIdle(ctx) })
	return q
}

// Close must follow the last Submit. It returns once the snapshots that are due have been written.
func (q *Sequencer) Close() {
	q.writers.Close()
	q.commits.close()
	q.stop()
	q.background.Wait()
}

// Submit takes over a checked write, and returns once it is on disk. A refusal
// is an *events.Error; after any other error the write may have been stored.
func (q *Sequencer) Submit(w *Write) (*events.Receipt, error) {
	r, err := q.residents.admit(w.World)
	if err != nil {
		return nil, err
	}
	defer q.residents.release(r)

	w.done = make(chan struct{})
	unserved := r.queue.push(w)
	if unserved {
		// The writer counts as busy from here, since it may have to wait for a core.
		q.commits.enter()
		q.writers.Go(func() {
			q.serveQueue(r)
			q.commits.leave()
		})
	}
	<-w.done
	return w.Answer()
}

// GiveWay rests for a moment while shards are writing. Background work calls it after each of its slices.
func (q *Sequencer) GiveWay() { q.traffic.GiveWay() }

// CoreWait is [pace.Cores.Wait].
func (q *Sequencer) CoreWait() time.Duration { return q.cores.Wait() }

// serveQueue takes turns for a world until its queue is empty.
func (q *Sequencer) serveQueue(r *resident) {
	for {
		first := r.queue.popOrRetire()
		if first == nil {
			return
		}
		q.takeTurn(r, first)
	}
}

// Stage returns once a blob is on disk. A blob belongs to no world, so it waits in no queue.
func (q *Sequencer) Stage(blob store.Blob) error {
	run := q.store.NewRun("")
	run.AddBlob(blob)
	return q.commitAlone(run)
}

// Mark returns once changes of blobs' marks are on disk.
func (q *Sequencer) Mark(marking *stored.Marking) error {
	run := q.store.NewRun("")
	run.ChangeMarks(marking.Changes...)
	return q.commitAlone(run)
}

// commitAlone commits a run that is no turn's.
func (q *Sequencer) commitAlone(run *store.Run) error {
	q.commits.enter()
	defer q.commits.leave()
	return q.commits.commit(run, nil, nil)
}

// Current returns a world, frozen, with everything that has been acknowledged and nothing uncommitted.
func (q *Sequencer) Current(name string) (*world.World, error) {
	r, err := q.residents.admit(name)
	if err != nil {
		return nil, err
	}
	defer q.residents.release(r)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err := q.loadLocked(r); err != nil {
		return nil, err
	}
	return r.freezeLocked(), nil
}

// commitRuns writes one transaction, and reports it to Tuning.Committed. cursor is nil outside a cluster.
func (q *Sequencer) commitRuns(runs []*store.Run, cursor []byte) error {
	began := time.Now()
	var facts, size int
	for _, run := range runs {
		facts += run.Facts()
		size += run.Size()
	}
	if err := q.store.CommitAt(runs, cursor); err != nil {
		return err
	}
	if q.tuning.Committed != nil {
		q.tuning.Committed(facts, size, time.Since(began))
	}
	return nil
}
