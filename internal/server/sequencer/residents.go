package sequencer

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
)

// residents is the cache of worlds in memory.
//
// Whoever uses a resident holds it, and a held one is never evicted. So all who use a world at one time share one
// queue and one lock. An idle resident is evicted to make room, or after a whole sweep without use.
type residents struct {
	// limit is how many worlds may be in memory.
	limit int

	// mu guards the fields below, and the usage of each resident.
	mu     sync.Mutex
	worlds map[string]*resident
	// idle lists the residents that nobody holds, from the least recently used.
	idle list.List
}

// usage is what the cache knows about the use of one resident.
type usage struct {
	holders int
	// recent is set if anyone has taken hold of the resident since the last sweep.
	recent bool
	// idleEntry is its place in the idle list, while it has no holders.
	idleEntry *list.Element
}

// admit is hold, but refuses a further world while as many as the limit are held.
func (rs *residents) admit(name string) (*resident, error) {
	rs.mu.Lock()
	held := len(rs.worlds) - rs.idle.Len()
	full := rs.worlds[name] == nil && held >= rs.limit
	rs.mu.Unlock()
	if full {
		return nil, events.Errorf(events.Overloaded, "all the %d worlds that the service may hold are in use; "+
			"send the request again, or raise --max-worlds", rs.limit)
	}
	return rs.hold(name), nil
}

// hold returns a world's resident, and keeps it from being evicted until it is released. It loads no state.
func (rs *residents) hold(name string) *resident {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.worlds[name]
	switch {
	case r == nil:
		rs.makeRoomLocked()
		r = &resident{name: name, queue: queue{arrived: newSignal()}}
		rs.worlds[name] = r
	case r.usage.holders == 0:
		rs.idle.Remove(r.usage.idleEntry)
	}
	r.usage.holders++
	r.usage.recent = true
	return r
}

// release undoes one hold or admit.
func (rs *residents) release(r *resident) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r.usage.holders--
	if r.usage.holders == 0 {
		r.usage.idleEntry = rs.idle.PushBack(r)
	}
}

// makeRoomLocked evicts idle residents until one more fits, or none is idle.
func (rs *residents) makeRoomLocked() {
	for len(rs.worlds) >= rs.limit && rs.idle.Len() > 0 {
		oldest := rs.idle.Front().Value.(*resident)
		rs.evictLocked(oldest)
	}
}

func (rs *residents) evictLocked(r *resident) {
	rs.idle.Remove(r.usage.idleEntry)
	delete(rs.worlds, r.name)
}

// sweep evicts the residents that have gone unused since the last sweep.
func (rs *residents) sweep() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.worlds {
		if !r.usage.recent && r.usage.holders == 0 {
			rs.evictLocked(r)
		}
		r.usage.recent = false
	}
}

// Residents returns how many worlds are in memory.
func (q *Sequencer) Residents() int {
	q.residents.mu.Lock()
	defer q.residents.mu.Unlock()
	return len(q.residents.worlds)
}

// evictIdle sweeps the residents, and the history's cache with them, until ctx ends.
// It takes two sweeps to evict a world, so they are half of Tuning.Idle apart.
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
