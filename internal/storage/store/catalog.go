package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/wire/stored"
)

// catalog holds every world's committed head. It is all that an idle world costs in memory.
type catalog struct {
	mu     sync.Mutex
	worlds map[string]*entry
	owed   map[string]*entry
	// leased has the heads of the worlds in which a lease runs.
	leased map[string]*stored.Head
	// owing wakes those who wait for a world to be owed.
	owing signal
	// alarms holds those that the heads have, and that have yet to ring.
	alarms alarms
	grew   func(world string)
}

type entry struct {
	// head is replaced rather than changed.
	head *stored.Head
	// indexed is the last seq that the stored index covers, and recent locates the rest.
	indexed uint64
	recent  []position
	changed signal
	// waiting is when the compactor last had to take the world up, in Unix microseconds.
	waiting int64
}

// position locates one segment.
type position struct {
	block, lastSeq uint64
	lastTime       int64
}

// signal is a channel that exists only while someone waits. Its owner's lock guards it.
type signal struct{ ch chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

func (s *signal) fire() {
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}

// note takes in a committed block's directory. It needs c.mu.
func (c *catalog) note(b *block) {
	for _, segment := range b.directory.Segments {
		e := c.setHead(segment.Head)
		if segment.Size > 0 {
			e.recent = append(e.recent, position{b.number, segment.Head.Seq, segment.Head.Time})
		}
		if c.grew != nil && (segment.Size > 0 || segment.Head.Deleted) {
			c.grew(segment.Head.World)
		}
	}
}

func (c *catalog) setHead(head *stored.Head) *entry {
	e := c.worlds[head.World]
	if e == nil {
		e = new(entry)
		c.worlds[head.World] = e
	}
	if head.FirstBlock != e.head.GetFirstBlock() { // Its history has been replaced, and its index deleted.
		e.indexed = 0
		e.recent = nil
	}
	if c.owed[head.World] == nil || head.Decided > e.head.Decided {
		e.waiting = head.Time
	}
	// An alarm that has rung goes on until a decision sets another.
	ringing := head.Alarm != 0 && head.Alarm == e.head.GetAlarm() && !c.alarms.has(head)
	if !ringing {
		c.alarms.replace(e.head, head)
	}
	e.head = head
	e.changed.fire()
	c.noteLeases(head)
	if head.Owed > head.Decided || ringing {
		c.owed[head.World] = e
		c.owing.fire()
	} else {
		delete(c.owed, head.World)
	}
	return e
}

// Head returns where a world's committed log ends, or nil if it has none. The caller must not change it.
func (s *Store) Head(world string) *stored.Head {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	if e := s.catalog.worlds[world]; e != nil {
		return e.head
	}
	return nil
}

// Heads returns every world's head, in the order of their names.
func (s *Store) Heads() []*stored.Head {
	s.catalog.mu.Lock()
	heads := headsOf(s.catalog.worlds)
	s.catalog.mu.Unlock()
	return sorted(heads)
}

// Owed returns the heads of the worlds with undecided clock events, or an alarm that has rung.
// It waits for one until ctx ends.
func (s *Store) Owed(ctx context.Context) []*stored.Head {
	for {
		s.catalog.mu.Lock()
		heads, changed := headsOf(s.catalog.owed), s.catalog.owing.wait()
		s.catalog.mu.Unlock()
		if len(heads) > 0 {
			return sorted(heads)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// Backlog counts the worlds with undecided clock events, and says since when the one that has waited longest has.
func (s *Store) Backlog() (worlds int, since time.Time) {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	oldest := time.Now().UnixMicro()
	for _, e := range s.catalog.owed {
		oldest = min(oldest, e.waiting)
	}
	return len(s.catalog.owed), time.UnixMicro(oldest)
}

// OnGrowth has grew told of each world that a commit adds to. It runs within the commit, and must not use the store.
func (s *Store) OnGrowth(grew func(world string)) {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	s.catalog.grew = grew
}

func headsOf(entries map[string]*entry) []*stored.Head {
	heads := make([]*stored.Head, 0, len(entries))
	for e := range maps.Values(entries) {
		heads = append(heads, e.head)
	}
	return heads
}

func sorted(heads []*stored.Head) []*stored.Head {
	slices.SortFunc(heads, func(a, b *stored.Head) int { return strings.Compare(a.World, b.World) })
	return heads
}

// Await waits until the head of a world that exists satisfies done. It reports false if ctx ends first.
func (s *Store) Await(ctx context.Context, world string, done func(*stored.Head) bool) bool {
	for {
		s.catalog.mu.Lock()
		e := s.catalog.worlds[world]
		if e == nil || done(e.head) {
			s.catalog.mu.Unlock()
			return e != nil
		}
		changed := e.changed.wait()
		s.catalog.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
