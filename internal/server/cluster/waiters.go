package cluster

import (
	"slices"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/verbs"
)

// scope picks the writes that a barrier waits for. The follower may have deferred others.
type scope func(*sequencer.Write) bool

func everyWrite(*sequencer.Write) bool { return true }

func writesOf(world string) scope {
	return func(w *sequencer.Write) bool { return w.World == world }
}

// scopeOf returns the acknowledged writes that a request must see, or nil if it needs no barrier.
func scopeOf(r verbs.Request) scope {
	switch {
	case r.Verb == "append": // It is decided at its own place in the stream.
		return nil
	case r.Verb == owedVerb: // A compactor that only looks for work will look again.
		return nil
	case r.Verb == borrowVerb:
		return storesBlobs
	case r.World != bus.NoWorld, r.Verb == "stage", r.Verb == "fetch": // These borrow any blob that they don't find.
		return writesOf(r.World)
	default:
		return everyWrite
	}
}

func (l serviceLink) CatchUp(world string) bool {
	return l.follower.progress.isServing() && l.proposer.barrier(writesOf(world)) == nil
}

// waiter is a ticket whose message the cursor has passed.
type waiter struct {
	ticket *ticket
	// tasks must be committed first. A write has its own, and a barrier the last of each lane that is in its scope.
	tasks []*task
}

// answerMessage answers the tickets of a message that the cursor has passed, if this node proposed it.
// Those that need a deferred write wait on.
func (f *follower) answerMessage(in *admitted) {
	if in.proposal.Proposer != f.proposer.id {
		return
	}
	if in.passedOver {
		f.proposer.fail(in.proposal.Number, events.Errorf(events.Unavailable,
			"the cluster has passed over the message that held this request; send it again"))
		return
	}
	tasks := in.tasks
	for _, t := range f.proposer.claim(in.proposal.Number) {
		w := waiter{ticket: t}
		if t.entry == nil {
			w.tasks = f.backlog.lastTasks(t.scope, in.seq)
		} else {
			if tasks[0] != nil {
				w.tasks = []*task{tasks[0]}
			}
			tasks = tasks[1:]
		}
		answered := w.tryToAnswer()
		if !answered {
			f.waiters = append(f.waiters, w)
		}
	}
}

// lastTasks returns each lane's last task that is in a scope, and no later than a message.
func (b *backlog) lastTasks(includes scope, seq uint64) (tasks []*task) {
	for _, l := range b.lanes {
		for _, t := range slices.Backward(l.tasks) {
			if t.place.Message <= seq && includes(t.write) {
				tasks = append(tasks, t)
				break
			}
		}
	}
	return tasks
}

// tryToAnswer reports false if the waiter has to wait on.
func (w waiter) tryToAnswer() bool {
	if slices.ContainsFunc(w.tasks, func(t *task) bool { return !t.committed }) {
		return false
	}
	var r result
	if w.ticket.entry != nil && len(w.tasks) > 0 {
		r.receipt, r.err = w.tasks[0].write.Answer()
	}
	w.ticket.done <- r
	return true
}

// answerWaiters must follow each commit of a deferred write.
func (f *follower) answerWaiters() {
	var left []waiter
	for _, w := range f.waiters {
		answered := w.tryToAnswer()
		if !answered {
			left = append(left, w)
		}
	}
	f.waiters = left
}

func (f *follower) failWaiters(err error) {
	for _, w := range f.waiters {
		w.ticket.done <- result{err: err}
	}
	f.waiters = nil
}
