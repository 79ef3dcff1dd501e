package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
)

// follower keeps one partition's log up with its stream. The package's comment explains how.
type follower struct {
	node      *Node
	partition int
	dir       string
	log       *slog.Logger
	started   time.Time
	// stop ends all of the follower's goroutines. If the cause is a halt, run records that.
	stop context.CancelCauseFunc

	proposer *proposer

	// service has the partition's store, sequencer and verbs. It is set once, before opened is.
	service *verbs.Keeper
	opened  atomic.Bool

	// accounted is set once no peer can be further on than the stream. See setback.go.
	accounted atomic.Bool

	// cursor belongs to the goroutine that calls run. All others read progress.
	cursor   *cursor
	progress progress

	// These belong to that goroutine too.
	backlog *backlog
	waiters []waiter
	orders  orders
	// begunAt is the message that it last began to follow from.
	begunAt uint64
	// wasDeferred is the first message with a deferred write when it last maintained itself.
	wasDeferred uint64
}

// newFollower returns a follower, and the context to run it with.
func (n *Node) newFollower(ctx context.Context, partition int) (*follower, context.Context) {
	ctx, stop := context.WithCancelCause(ctx)
	f := &follower{
		node:      n,
		partition: partition,
		dir:       store.PartitionDir(n.data, partition),
		log:       n.log.With("partition", partition),
		started:   time.Now(),
		stop:      stop,
		backlog:   new(backlog),
		progress:  progress{state: events.FollowerState_catching_up},
	}
	f.proposer = newProposer(proposerConfig{
		js:       n.js,
		subject:  f.subject("propose"),
		applied:  f.progress.position,
		wentBack: f.streamWentBack,
		acks:     &n.contact.acks,
		closed:   ctx.Done(),
	})
	return f, ctx
}

// subject returns the partition's own subject of a kind.
func (f *follower) subject(kind string) string { return f.node.subject(kind, fmt.Sprint(f.partition)) }

// run opens the store and follows the stream, until ctx ends or the follower must halt.
func (f *follower) run(ctx context.Context) {
	var helpers sync.WaitGroup
	defer helpers.Wait()

	f.retry(ctx, f.open)
	if f.opened.Load() {
		for range inFlight {
			helpers.Go(func() { f.proposer.send(ctx) })
		}
		helpers.Go(func() { f.proposer.expire(ctx) })
		helpers.Go(func() { f.serve(ctx) })
		f.retry(ctx, f.followStream)
	}

	// A halt may also have come from another goroutine.
	if reason, ok := errors.AsType[halt](context.Cause(ctx)); ok {
		f.recordHalt(reason)
	}
	f.backlog.abandon()
}

// retry calls attempt until it succeeds or ctx ends. A halt ends ctx, and any other error stalls the follower.
func (f *follower) retry(ctx context.Context, attempt func(context.Context) error) {
	for ctx.Err() == nil {
		err := attempt(ctx)
		reason, mustHalt := errors.AsType[halt](err)
		switch {
		case err == nil:
			return
		case mustHalt:
			f.stop(reason)
		case ctx.Err() == nil:
			f.stall(err)
			clock.Pause(ctx, retryAfter)
		}
	}
}

// stall leaves the partition to the other followers while this one tries again.
func (f *follower) stall(cause error) {
	changed := f.progress.setState(events.FollowerState_catching_up, cause.Error())
	if changed {
		f.log.Warn("cannot follow; trying again", "cause", store.WithRemedy(cause))
	}
	const why = "this node can't keep its log of the partition just now"
	f.proposer.failThrough(math.MaxUint64, why)
	f.failWaiters(events.Errorf(events.Unavailable, "%s; send the request again", why))
}
