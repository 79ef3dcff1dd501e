// Package recent keeps the newest facts of the worlds that are being watched in memory, and wakes the watchers that
// they concern. So a commit costs the same however many watch other levels, and only a reader that is behind goes to
// the disk.
//
// A world's facts come this way:
//
//  1. While a turn appends its records, a [Draft] copies their canonical bytes, and notes each fact's [Route].
//  2. Once they are on disk, the draft joins the world's [Tail], and wakes the reads that wait for one of its routes.
//  3. Such a read learns up to which seq nothing concerned it. It copies its facts out of the tail, still encoded.
//
// The invariant is that a tail is an unbroken stretch of one edition of the committed log. It is only a cache, which
// may be gone at any time. Whatever moves a head without a draft, such as a restore or a deletion, wakes all who wait.
package recent

import (
	"context"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/storage/store"
)

const (
	sweepEvery = time.Second
	// watchLapses is how long a world counts as watched after its last watcher has gone.
	watchLapses = 10 * time.Second
)

// Log has the tails and the watchers of one store's worlds. It is safe for concurrent use.
type Log struct {
	store *store.Store
	tails *budget.Cache[store.Edition, Tail]
	// keepsAll is set if every world has a tail, watched or not.
	keepsAll bool

	// mu guards watched, and all that is in it. It comes before the lock of the store's heads.
	mu      sync.Mutex
	watched map[string]*watchers
}

// New returns the recent log of a store. With keepsAll, as for the feed, a world needs no watcher to have a tail.
func New(s *store.Store, memory *budget.Budget, keepsAll bool) *Log {
	return &Log{
		store:    s,
		tails:    budget.NewCache[store.Edition, Tail](memory),
		keepsAll: keepsAll,
		watched:  map[string]*watchers{},
	}
}

// Run lets go of what nobody reads any more, until ctx ends.
func (l *Log) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			l.tails.Forget(now.Add(-tailAge))
			l.sweep(now)
		}
	}
}

func (l *Log) sweep(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for world, ws := range l.watched {
		// A commit that failed may be found on disk later, when no turn of this world is there to tell.
		ws.jumpTo(l.store.Head(world))
		anyLeft := ws.prune()
		if anyLeft {
			ws.lastSeen = now
		} else if now.Sub(ws.lastSeen) > watchLapses {
			delete(l.watched, world)
		}
	}
}

// Watch has an existing world's facts kept from its next turn on, and for a while.
func (l *Log) Watch(world string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watchLocked(world)
}

func (l *Log) watchLocked(world string) *watchers {
	ws := l.watched[world]
	if ws == nil {
		ws = newWatchers(l.store.Head(world))
		l.watched[world] = ws
	}
	ws.lastSeen = time.Now()
	return ws
}

// Refresh wakes all of a world's watchers if its head has moved without a draft. It must follow each turn.
func (l *Log) Refresh(world string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ws := l.watched[world]; ws != nil {
		ws.jumpTo(l.store.Head(world))
	}
}
