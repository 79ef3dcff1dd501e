package sequencer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/internal/design"
	"github.com/coppice/coppice/internal/world"
)

// resident is a world in memory.
type resident struct {
	name string
	// These may be read without the lock.
	loaded   atomic.Bool
	used     atomic.Bool
	manifest atomic.Pointer[design.Manifest]

	// The writer holds mu from a group's first change to its commit, so whoever
	// else gets it finds only what is committed.
	mu    sync.Mutex
	state *world.World
	// frozen is made only when someone asks, since each freeze makes the writer copy what it next touches.
	frozen  *world.World
	evicted bool
	// spoiled is set if state may hold something that the log won't.
	spoiled bool
	snapshotPlan
}

type residents struct {
	mu     sync.Mutex
	worlds map[string]*resident
}

func (rs *residents) get(name string) *resident {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.worlds[name]
	if r == nil {
		if rs.worlds == nil {
			rs.worlds = map[string]*resident{}
		}
		r = &resident{name: name}
		rs.worlds[name] = r
	}
	r.used.Store(true)
	return r
}

// lock returns a world, loaded and locked. One that doesn't exist is at seq 0.
func (q *Sequencer) lock(name string) (*resident, error) {
	r := q.residents.get(name)
	for r.mu.Lock(); r.evicted; r.mu.Lock() {
		r.mu.Unlock()
		r = q.residents.get(name)
	}
	// After a commit that failed, the store may since have found it on disk.
	seq := q.store.Head(name).GetSeq()
	if r.state != nil && r.state.Seq == seq {
		return r, nil
	}
	rebuilt, err := q.history.Rebuild(name, seq)
	if err != nil {
		r.mu.Unlock()
		return nil, err
	}
	r.state, r.snapshotPlan = rebuilt.World, snapshotPlan{since: rebuilt.Snapshot, tail: rebuilt.Tail}
	r.manifest.Store(r.state.Manifest)
	r.loaded.Store(true)
	return r, nil
}

func (r *resident) unload() {
	r.loaded.Store(false)
	r.state, r.frozen, r.spoiled = nil, nil, false
}

func (r *resident) freeze() *world.World {
	if r.frozen == nil || r.frozen.Seq != r.state.Seq {
		r.frozen = r.state.Freeze()
	}
	return r.frozen
}

// Current returns a world, frozen, with everything that has been acknowledged and nothing uncommitted.
func (q *Sequencer) Current(name string) (*world.World, error) {
	r, err := q.lock(name)
	if err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	return r.freeze(), nil
}

// warm loads what a write needs on its sender's time, so that the writer doesn't keep all worlds waiting.
func (q *Sequencer) warm(w *Write) error {
	r := q.residents.get(w.World)
	if !r.loaded.Load() {
		var err error
		if r, err = q.lock(w.World); err != nil {
			return err
		}
		r.mu.Unlock()
	}
	manifest, last := r.manifest.Load(), ""
	for _, event := range w.Batch.GetEvents() {
		if event.Level != last && event.Verb() == "append" {
			if _, err := manifest.Level(event.Level); err != nil {
				return err
			}
			last = event.Level
		}
	}
	return nil
}

// evictIdle drops the worlds that went unused for a whole period.
func (q *Sequencer) evictIdle(ctx context.Context) {
	ticker := time.NewTicker(q.tuning.Idle / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			q.history.Forget(now.Add(-q.tuning.Idle / 4))
			q.residents.evictUnused()
		}
	}
}

func (rs *residents) evictUnused() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for name, r := range rs.worlds {
		if !r.used.Swap(false) && r.mu.TryLock() {
			r.evicted = true
			r.mu.Unlock()
			delete(rs.worlds, name)
		}
	}
}

// Resident counts the worlds in memory.
func (q *Sequencer) Resident() int {
	q.residents.mu.Lock()
	defer q.residents.mu.Unlock()
	return len(q.residents.worlds)
}
