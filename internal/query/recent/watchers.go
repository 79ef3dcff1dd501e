package recent

import (
	"bytes"
	"context"
	"time"

	"github.com/coppice/coppice/internal/wire/stored"
)

// maxLevels bounds what one waiting read holds. One of more levels is woken by every commit.
const maxLevels = 256

// Interest is what a read waits for. The zero Interest is in every fact.
type Interest struct {
	// Levels and Shard, if either is given, narrow it to the facts of those levels and of the whole world, and to
	// those by which that shard enters or leaves a level.
	Levels []string
	Shard  string
}

// watchers are the reads that wait for one world.
type watchers struct {
	// head is the world's, as of the last commit that they have been told of.
	head *stored.Head
	// Each read waits either for any fact, or for those of the whole world and of its levels and its shard.
	anyFact, worldFacts queue
	levels, shards      queues
	// lastSeen is when the world was last known to have a watcher.
	lastSeen time.Time
}

func newWatchers(head *stored.Head) *watchers {
	return &watchers{head: head, levels: queues{}, shards: queues{}}
}

// Await holds a read that has looked at all up to a head, until there may be news for it or ctx ends. It returns a seq
// through which nothing concerns the read. If it wasn't woken, the world still has that head's epoch and design there.
func (l *Log) Await(ctx context.Context, seen *stored.Head, interest Interest) (quiet uint64, woken bool) {
	w := &waiter{quiet: seen.Seq, woken: make(chan struct{})}
	ws := l.enlist(w, seen, interest)
	if ws == nil {
		return seen.Seq, true
	}
	select {
	case <-w.woken:
		return w.quiet, true
	case <-ctx.Done():
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if w.isOver {
		return w.quiet, true
	}
	w.isOver = true
	return max(w.quiet, ws.head.Seq), false
}

// enlist returns nil if the world has moved on from the head that the waiter has seen.
func (l *Log) enlist(w *waiter, seen *stored.Head, interest Interest) *watchers {
	l.mu.Lock()
	defer l.mu.Unlock()
	ws := l.watchLocked(seen.World)
	head := l.store.Head(seen.World)
	if head.Seq != seen.Seq || !hasSameSetting(head, seen) {
		return nil
	}
	if !hasSameSetting(head, ws.head) { // The seq of another history must not pass for one of this.
		ws.jumpTo(head)
	}
	ws.add(w, interest)
	return ws
}

func (ws *watchers) add(w *waiter, interest Interest) {
	if len(interest.Levels) == 0 && interest.Shard == "" || len(interest.Levels) > maxLevels {
		ws.anyFact.add(w)
		return
	}
	ws.worldFacts.add(w)
	for _, level := range interest.Levels {
		ws.levels.add(level, w)
	}
	if interest.Shard != "" {
		ws.shards.add(interest.Shard, w)
	}
}

// hasSameSetting reports whether two heads are of one history, epoch and design.
func hasSameSetting(a, b *stored.Head) bool {
	return a.FirstBlock == b.FirstBlock && a.Epoch == b.Epoch && bytes.Equal(a.Manifest, b.Manifest)
}

// tell wakes those whom a commit's records concern. head is the world's after it.
func (ws *watchers) tell(records []*record, head *stored.Head) {
	if records[0].first != ws.head.Seq+1 || !hasSameSetting(head, ws.head) {
		ws.jumpTo(head)
		return
	}
	ws.anyFact.wake(ws.head.Seq)
	for _, r := range records {
		for i := range r.spans {
			ws.wakeFor(&r.spans[i])
		}
	}
	ws.head = head
}

func (ws *watchers) wakeFor(span *Span) {
	quiet := span.First - 1
	switch {
	case span.OfPlayer:
		return
	case span.OfWorld:
		ws.worldFacts.wake(quiet)
		return
	}
	ws.levels[span.Level].wake(quiet)
	if span.ToLevel != "" {
		ws.levels[span.ToLevel].wake(quiet)
	}
	// A fact of one level moves only its writer, and the shards that are in that level.
	if span.MovesShards {
		ws.shards[span.Writer()].wake(quiet)
	}
}

// jumpTo goes on to a head without knowing what lies between, so it wakes all unless nothing does.
func (ws *watchers) jumpTo(head *stored.Head) {
	if head.Seq != ws.head.Seq || !hasSameSetting(head, ws.head) {
		ws.anyFact.wake(ws.head.Seq)
		ws.worldFacts.wake(ws.head.Seq)
	}
	ws.head = head
}

// prune drops the reads that are over, and reports whether any is left.
func (ws *watchers) prune() (anyLeft bool) {
	ws.anyFact.prune()
	ws.worldFacts.prune()
	ws.levels.prune()
	ws.shards.prune()
	return len(ws.anyFact.waiters)+len(ws.worldFacts.waiters) > 0
}
