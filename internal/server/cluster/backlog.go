package cluster

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
)

const (
	// turnPatience is how long a commit waits for its turns. It is what one slow write costs the other worlds.
	turnPatience = 10 * time.Millisecond
	// mostBehind bounds the worlds that are left behind. If more are slow, it is the machine that is.
	mostBehind = 16
	// mostDeferred bounds the deferred writes, which every commit lists in its cursor.
	mostDeferred = 4096
)

// backlog has the writes that a follower has read and not yet committed, in a lane for each world.
//
// The goal is that a slow write holds up only its own world. Worlds are independent, so it is enough that each has its
// own writes in the stream's order. A commit therefore doesn't have to wait for every turn:
//
//  1. Each lane that has no turn begins one, on a goroutine of its own.
//  2. The commit waits turnPatience for the turns of the new lanes, and takes all turns that have ended by then.
//  3. A lane that still has writes is now behind, and they are deferred. The cursor passes them, and lists them.
//  4. Later writes of that world join its lane, and are deferred too. No commit waits for them.
//  5. The commit that stores a deferred write takes it off the cursor's list. A lane that is empty ends.
//
// The invariant: the store has exactly the entries that its cursor has passed and doesn't list, and of each world's
// writes those are the first. So a start applies the listed ones, and goes on from the cursor: see resume.go.
//
// What is deferred is bounded in worlds, in writes and in bytes. At a bound the follower waits, and all its worlds do.
//
// The backlog belongs to the follower's goroutine. The turns' goroutines touch only what is under mu.
type backlog struct {
	sequencer *sequencer.Sequencer
	// mostBytes bounds the deferred writes that are in no turn.
	mostBytes int

	lanes map[string]*lane
	// running counts the turns that have yet to be collected, and awaited those among them whose lanes aren't behind.
	running, awaited int
	// awaitedWrites counts the writes of the awaited turns.
	awaitedWrites int
	// deferred counts the deferred writes, and queuedBytes is the size of those that are in no turn.
	deferred, queuedBytes int
	// imports counts the imports in the lanes, and paged has the writes there that came in pages.
	imports int
	paged   []*task

	// wake gets a token when a turn ends.
	wake chan struct{}
	mu   struct {
		sync.Mutex
		ended []*turn
		// interrupt, if set, is called when a turn ends.
		interrupt context.CancelFunc
	}
}

// task is a write on its way from the stream into the log.
type task struct {
	place place
	write *sequencer.Write
	// bytes is the size of its entry.
	bytes int
	// pages are those that it came in. They stay until it is committed, since a start may have to read them again.
	pages []store.BlobID

	deferred, committed bool
}

// lane is one world's tasks, in the stream's order.
type lane struct {
	tasks []*task
	// inTurn is how many of them its turn has, or 0 if it has no turn.
	inTurn int
	behind bool
}

// turn is some tasks of a lane, and what came of applying them.
type turn struct {
	lane  *lane
	tasks []*task
	// left has the tasks that it was given and had no room for. They are no longer in tasks once it has ended.
	left    []*task
	applied *sequencer.Applied
	err     error
}

func newBacklog(q *sequencer.Sequencer, mostBytes int) *backlog {
	return &backlog{sequencer: q, mostBytes: mostBytes, lanes: map[string]*lane{}, wake: make(chan struct{}, 1)}
}

// isBehind reports whether a world has deferred writes.
func (b *backlog) isBehind(world string) bool {
	l := b.lanes[world]
	return l != nil && l.behind
}

// isFull reports whether no further write may be deferred.
func (b *backlog) isFull() bool { return b.deferred >= mostDeferred || b.queuedBytes >= b.mostBytes }

// needsCommitBefore reports whether a write can't share the turn that its world is about to begin.
func (b *backlog) needsCommitBefore(w *sequencer.Write) bool {
	l := b.lanes[w.World]
	return l != nil && !l.behind && !w.CanShareTurnWith(l.tasks[0].write)
}

// add puts a task at the end of its world's lane.
func (b *backlog) add(t *task) {
	l := b.lanes[t.write.World]
	if l == nil {
		l = &lane{behind: t.deferred}
		b.lanes[t.write.World] = l
	}
	l.tasks = append(l.tasks, t)
	if l.behind {
		b.deferred++
		b.queuedBytes += t.bytes
	}
	if isImport(t.write) {
		b.imports++
	}
	if len(t.pages) > 0 {
		b.paged = append(b.paged, t)
	}
}

// begin gives a turn to each lane that has none.
func (b *backlog) begin() {
	// The slots are of this call alone, so that a slow turn keeps none from a later one.
	slots := make(chan struct{}, 4*runtime.GOMAXPROCS(0))
	for _, l := range b.lanes {
		if l.inTurn > 0 {
			continue
		}
		t := b.nextTurn(l)
		go func() {
			slots <- struct{}{}
			b.run(t)
			<-slots
		}()
	}
}

// nextTurn takes as many of a lane's tasks as can share a turn.
func (b *backlog) nextTurn(l *lane) *turn {
	l.inTurn = 1
	for l.inTurn < len(l.tasks) && l.tasks[l.inTurn].write.CanShareTurnWith(l.tasks[0].write) {
		l.inTurn++
	}
	t := &turn{lane: l, tasks: slices.Clone(l.tasks[:l.inTurn])}
	b.running++
	if !l.behind {
		b.awaited++
		b.awaitedWrites += len(t.tasks)
		return t
	}
	for _, taken := range t.tasks {
		b.queuedBytes -= taken.bytes
	}
	return t
}

// run is a turn's goroutine.
func (b *backlog) run(t *turn) {
	writes := make([]*sequencer.Write, len(t.tasks))
	for i, taken := range t.tasks {
		writes[i] = taken.write
	}
	t.applied, t.err = b.sequencer.Apply(writes)
	if t.err == nil {
		taken := t.applied.Taken()
		t.left = t.tasks[taken:]
		t.tasks = t.tasks[:taken]
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.mu.ended = append(b.mu.ended, t)
	if b.mu.interrupt != nil {
		b.mu.interrupt()
	}
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// gather returns the turns that are to share a commit. The lanes of all other turns are behind from then on.
func (b *backlog) gather() []*turn {
	b.begin()
	ended := b.collect(nil)
	if b.awaited == 0 {
		return ended
	}
	patience := time.NewTimer(turnPatience)
	defer patience.Stop()
	isPatient := true
	for b.awaited > 0 && (isPatient || !b.canLeaveBehind()) {
		select {
		case <-b.wake:
		case <-patience.C:
			isPatient = false
		}
		ended = b.collect(ended)
	}
	return ended
}

func (b *backlog) canLeaveBehind() bool {
	return b.running <= mostBehind && b.deferred+b.awaitedWrites <= mostDeferred
}

// collect appends the turns that have ended since the last call.
func (b *backlog) collect(to []*turn) []*turn {
	b.mu.Lock()
	ended := b.mu.ended
	b.mu.ended = nil
	b.mu.Unlock()
	for _, t := range ended {
		b.running--
		if !t.lane.behind {
			b.awaited--
			b.awaitedWrites -= t.lane.inTurn
		}
	}
	return append(to, ended...)
}

// finish takes the tasks of committed turns out of their lanes. Whatever is left is behind, and goes on by itself.
func (b *backlog) finish(turns []*turn) {
	for _, t := range turns {
		l := t.lane
		l.tasks = slices.Delete(l.tasks, 0, len(t.tasks))
		l.inTurn = 0
		for _, left := range t.left {
			b.queuedBytes += left.bytes
		}
		if l.behind {
			b.deferred -= len(t.tasks)
		}
		if isImport(t.tasks[0].write) {
			b.imports--
		}
		if len(l.tasks) == 0 {
			delete(b.lanes, t.tasks[0].write.World)
		}
	}
	b.paged = slices.DeleteFunc(b.paged, func(t *task) bool { return t.committed })
	for _, l := range b.lanes {
		if !l.behind {
			l.behind = true
			b.deferred += len(l.tasks)
		}
	}
	b.awaited = 0
	b.awaitedWrites = 0
	b.begin()
}

// awaitTurn returns once there is a turn to collect. One must be running.
func (b *backlog) awaitTurn() {
	for !b.hasEndedTurn() {
		<-b.wake
	}
}

func (b *backlog) hasEndedTurn() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.mu.ended) > 0
}

// untilATurnEnds returns a context that ends when there is a turn to collect.
func (b *backlog) untilATurnEnds(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mu.interrupt = cancel
	if len(b.mu.ended) > 0 {
		cancel()
	}
	return ctx, cancel
}

// abandon waits for the turns that are running, and stores none of them. The backlog is of no use afterwards.
func (b *backlog) abandon() {
	for b.running > 0 {
		b.awaitTurn()
		abandonAll(b.collect(nil))
	}
}

func abandonAll(turns []*turn) {
	for _, t := range turns {
		if t.applied != nil {
			t.applied.Abandon()
		}
	}
}
