package sequencer

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// resident is a world in memory.
type resident struct {
	name  string
	queue queue
	// users counts who has the world in hand, and used says that someone had since
	// the last sweep. The lock of the residents guards these.
	users  int
	used   bool
	inIdle *list.Element

	// A turn holds mu from its first change to its commit, so whoever else gets it finds only what is committed.
	mu    sync.Mutex
	state *world.World
	// frozen is made only when someone asks, since each freeze makes the writer copy what it next touches.
	frozen *world.World
	snapshotPlan
}

type residents struct {
	mu     sync.Mutex
	worlds map[string]*resident
	most   int
	// idle lists the worlds without users, from the least recently used.
	idle list.List
}

// admit is hold within the bound on worlds in memory.
func (rs *residents) admit(name string) (*resident, error) {
	rs.mu.Lock()
	full := rs.worlds[name] == nil && len(rs.worlds)-rs.idle.Len() >= rs.most
	rs.mu.Unlock()
	if full {
		return nil, events.Errorf(events.Overloaded, "all the %d worlds that the service may hold are in use; send the request again, or raise --max-worlds", rs.most)
	}
	return rs.hold(name), nil
}

// hold keeps a world from being evicted until it is released.
func (rs *residents) hold(name string) *resident {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.worlds[name]
	if r == nil {
		for len(rs.worlds) >= rs.most && rs.idle.Len() > 0 {
			rs.evict(rs.idle.Front().Value.(*resident))
		}
		r = &resident{name: name, queue: queue{arrived: make(chan struct{}, 1)}}
		rs.worlds[name] = r
	} else if r.users == 0 {
		rs.idle.Remove(r.inIdle)
	}
	r.users, r.used = r.users+1, true
	return r
}

func (rs *residents) evict(r *resident) {
	rs.idle.Remove(r.inIdle)
	delete(rs.worlds, r.name)
}

func (rs *residents) release(r *resident) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r.users--; r.users == 0 {
		r.inIdle = rs.idle.PushBack(r)
	}
}

// load needs the resident's lock. A world that doesn't exist is at seq 0.
func (q *Sequencer) load(r *resident) (err error) {
	defer contain(&err)
	// After a commit that failed, the store may since have found it on disk.
	seq := q.store.Head(r.name).GetSeq()
	if r.state != nil && r.state.Seq == seq {
		return nil
	}
	rebuilt, err := q.history.Rebuild(r.name, seq)
	r.state, r.snapshotPlan = rebuilt.World, snapshotPlan{since: rebuilt.Snapshot, tail: rebuilt.Tail}
	if err == nil {
		r.peak = recordsOf(r.state)
	}
	return err
}

func (r *resident) freeze() *world.World {
	if r.frozen == nil || r.frozen.Seq != r.state.Seq {
		r.frozen = r.state.Freeze()
	}
	return r.frozen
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
	if err := q.load(r); err != nil {
		return nil, err
	}
	return r.freeze(), nil
}

// evictIdle drops the worlds that went unused from one sweep to the next.
func (q *Sequencer) evictIdle(ctx context.Context) {
	ticker := time.NewTicker(q.tuning.Idle / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			q.history.Forget(now.Add(-q.tuning.Idle / 4))
			q.residents.sweep()
		}
	}
}

func (rs *residents) sweep() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.worlds {
		if !r.used && r.users == 0 {
			rs.evict(r)
		}
		r.used = false
	}
}
