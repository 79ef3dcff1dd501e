// Package compactor turns clock events into decisions: what regrows, and what a build resets.
//
// It keeps nothing that matters. What is owed is in the worlds' state and the
// cursor is in the log, so it can stop at any moment, and several can run at once.
package compactor

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/wire/tracing"
)

const (
	// concurrentWorlds lets many worlds' cursors share a commit.
	concurrentWorlds = 256
	// lookAgain is how soon to ask for more work while all that is owed is in hand.
	lookAgain = 10 * time.Millisecond
	// retryAfter keeps a world that fails from filling the log.
	retryAfter = time.Second
	// forgetAfter is how long an idle world's indexes are kept.
	forgetAfter = 5 * time.Minute
)

// Log is the committed log, in this process or over the bus.
type Log interface {
	// Owed waits a while for worlds with undecided clock events, and lists them in the order of their names.
	Owed(ctx context.Context) ([]*events.WorldInfo, error)
	// Current returns a frozen world. earlier is the last one that it returned, or nil.
	Current(ctx context.Context, name string, earlier *world.World) (*world.World, error)
	Designs() *design.Library
	Propose(ctx context.Context, name string, decision *events.Decision) error
	// GiveWay is called after each slice of long work, and may rest so that receipts get the cores.
	GiveWay()
}

type compactor struct {
	log       Log
	telemetry *telemetry.Telemetry
	logger    *slog.Logger

	mu     sync.Mutex
	worlds map[string]*tended
	busy   int
	// freed gets a token whenever a world is done.
	freed chan struct{}
}

// tended is a world that the compactor has worked on lately.
type tended struct {
	busy bool
	idle *time.Timer
	// Whoever set busy owns the rest.
	Decider
	state *world.World
}

// Run decides until ctx ends.
func Run(ctx context.Context, log Log, observer *telemetry.Telemetry, logger *slog.Logger) {
	c := compactor{log: log, telemetry: observer, logger: logger, worlds: map[string]*tended{}, freed: make(chan struct{}, 1)}
	var passes sync.WaitGroup
	defer c.stopTimers()
	defer passes.Wait()
	var last string
	for ctx.Err() == nil {
		owed, err := log.Owed(ctx)
		if err != nil {
			c.pause(ctx, "", err)
		}
		// Going on after the last world taken keeps busy worlds from starving those with later names.
		next := sort.Search(len(owed), func(i int) bool { return owed[i].World > last })
		for _, info := range slices.Concat(owed[next:], owed[:next]) {
			if t := c.claim(info); t != nil {
				last = info.World
				passes.Go(func() { c.tend(ctx, info, t) })
			}
		}
		if len(owed) > 0 {
			select {
			case <-c.freed:
			case <-time.After(lookAgain):
			}
		}
	}
}

// claim returns nil if the world is in hand, or too many are.
func (c *compactor) claim(info *events.WorldInfo) *tended {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.worlds[info.World]
	if c.busy == concurrentWorlds || t != nil && t.busy {
		return nil
	}
	if t == nil {
		t = &tended{idle: time.AfterFunc(forgetAfter, func() { c.forget(info.World) })}
		c.worlds[info.World] = t
	}
	t.busy = true
	c.busy++
	return t
}

func (c *compactor) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.worlds[name]; t != nil && !t.busy {
		delete(c.worlds, name)
	}
}

func (c *compactor) stopTimers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.worlds {
		t.idle.Stop()
	}
}

func (c *compactor) tend(ctx context.Context, info *events.WorldInfo, t *tended) {
	// A decision that the world has moved on from is simply made again.
	if err := c.pass(ctx, info, t); err != nil && !client.HasCode(err, events.StaleEpoch) && !client.HasCode(err, events.DesignMismatch) {
		t.Decider, t.state = Decider{}, nil
		c.pause(ctx, info.World, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t.busy = false
	t.idle.Reset(forgetAfter)
	c.busy--
	select {
	case c.freed <- struct{}{}:
	default:
	}
}

func (c *compactor) pass(ctx context.Context, info *events.WorldInfo, t *tended) (err error) {
	ctx, span := c.telemetry.Step(tracing.Context{Parent: info.Traceparent}.Into(ctx), "compactor decide", info.World)
	defer func() { span.End(err) }()
	defer func() { // A bug that one world meets must not stop the others.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bug: %v\n%s", cause, debug.Stack())
		}
	}()
	earlier := t.state
	if t.state, err = c.log.Current(ctx, info.World, earlier); err != nil {
		return err
	}
	if restore := t.state.LastRestore; earlier != nil && restore != earlier.LastRestore {
		c.logger.Info("a world was restored; deciding from its new state", "world", info.World, "seq", restore.Seq)
	}
	t.forgetLost(t.state)
	if info.Epoch < t.state.LastRestore.Epoch { // The listed cursor is of the lost history.
		return nil
	}
	t.index.GiveWay = c.log.GiveWay
	decisions, err := t.Decide(t.state, c.log.Designs(), max(info.Decided, t.decided))
	if err != nil {
		return err
	}
	for _, decision := range decisions {
		if err := c.log.Propose(ctx, info.World, decision); err != nil {
			return err
		}
		t.decided = max(t.decided, decision.Through)
		if decision.Through == 0 { // More is to come.
			c.log.GiveWay()
		}
	}
	return nil
}

func (c *compactor) pause(ctx context.Context, name string, cause error) {
	if ctx.Err() != nil {
		return
	}
	c.logger.Error("cannot decide; trying again", "world", name, "cause", cause)
	select {
	case <-time.After(retryAfter):
	case <-ctx.Done():
	}
}
