// Package budget shares one amount of memory among work in progress and caches.
//
// Work reserves its bytes before it begins, and waits or is refused if other work
// has them. Caches have whatever work leaves, and give way when it wants that:
// the least recently used entry goes, whichever cache it is in.
//
// The invariant: work and caches together stay within the budget. There are two
// exceptions, without which something large could never be done at all. Work that
// is larger than the budget runs alone, and the entry that was last used stays.
package budget

import (
	"container/list"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Budget is safe for concurrent use.
type Budget struct {
	bytes int64
	work  *semaphore.Weighted

	// mu guards the fields below, and the maps of the budget's caches.
	mu               sync.Mutex
	reserved, cached int64
	// entries holds those of all caches, from the least recently used.
	entries list.List
}

// entry is one of a cache's.
type entry struct {
	value any
	bytes int64
	used  time.Time
	// forget takes the entry out of its cache's map.
	forget func()
}

// New returns a budget of which nothing is used.
func New(bytes int64) *Budget { return &Budget{bytes: bytes, work: semaphore.NewWeighted(bytes)} }

// Used returns the bytes that work and caches hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reserved + b.cached
}

// Reserve waits its turn for some bytes, until ctx ends. The caller gives them back with release.
func (b *Budget) Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, b.bytes)
	if err := b.work.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return b.hold(bytes), nil
}

// TryReserve is [Budget.Reserve] without waiting. It returns nil if there is no room.
func (b *Budget) TryReserve(bytes int64) (release func()) {
	bytes = min(bytes, b.bytes)
	if !b.work.TryAcquire(bytes) {
		return nil
	}
	return b.hold(bytes)
}

func (b *Budget) hold(bytes int64) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved += bytes
	b.evictLocked()
	return func() {
		b.mu.Lock()
		b.reserved -= bytes
		b.mu.Unlock()
		b.work.Release(bytes)
	}
}

func (b *Budget) evictLocked() {
	for b.reserved+b.cached > b.bytes && b.entries.Len() > 1 {
		b.removeLocked(b.entries.Front())
	}
}

func (b *Budget) removeLocked(element *list.Element) {
	gone := b.entries.Remove(element).(*entry)
	b.cached -= gone.bytes
	gone.forget()
}
