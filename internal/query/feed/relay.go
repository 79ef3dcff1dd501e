// Package feed relays committed events to a JetStream stream, as flat rows.
//
// It follows the log behind the writer, so no receipt waits for it. The newest records are handed to it in memory.
// Each message names the one before it, so several nodes can relay one log without a lease.
package feed

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/internal/wire/streams"
)

const (
	// linger lets rows gather into fewer messages.
	linger = 50 * time.Millisecond
	// concurrentWorlds hides the stream's latency.
	concurrentWorlds = 4
	requestTimeout   = 5 * time.Second
	// retryAfter is the pause after a failure, and how long a world is left to the node that overtook this one.
	retryAfter = time.Second
	storeEvery = time.Second
	// lookEvery is how often an idle relay checks that the stream is still the one that it knows.
	lookEvery = 2 * time.Second
)

// Relay carries one store's worlds to the feed. It is nil if the feed is off.
type Relay struct {
	// CatchUp, in a cluster, reports whether the log has all that any node had of a world at the call. It may wait.
	// It must be set before the relay runs.
	CatchUp func(world string) bool
	// Recent, if set before that too, spares the relay the disk while it keeps up.
	Recent *recent.Log

	log     *store.Store
	js      jetstream.JetStream
	options Options
	logger  *slog.Logger
	stream  atomic.Pointer[stream]

	mu       sync.Mutex
	tracks   map[string]*track
	queue    []*track
	unstored map[string]*stored.FeedCursor
}

// New returns a relay of a log, which does nothing until it runs.
func New(log *store.Store, conn *nats.Conn, options Options, logger *slog.Logger) (*Relay, error) {
	js, err := streams.Open(conn, options.Domain, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	cursors, err := log.FeedCursors()
	r := &Relay{log: log, js: js, options: options, logger: logger, tracks: map[string]*track{}, unstored: map[string]*stored.FeedCursor{}}
	for world, cursor := range cursors {
		r.trackOf(world).cursor = cursor
	}
	log.OnGrowth(r.note)
	return r, err
}

// Run relays until ctx ends, and waits through any outage.
func (r *Relay) Run(ctx context.Context) {
	defer r.storeCursors()
	var failing bool
	var looked, storedAt time.Time
	for ctx.Err() == nil {
		var err error
		var more bool
		if r.stream.Load() == nil || time.Since(looked) > lookEvery {
			looked, err = time.Now(), r.findStream(ctx)
		}
		if err == nil {
			more, err = r.pass(ctx)
		}
		if time.Since(storedAt) > storeEvery {
			r.storeCursors()
			storedAt = time.Now()
		}
		pause := linger
		switch {
		case err != nil && ctx.Err() == nil:
			if !failing {
				remedy := cmp.Or(streams.Remedy(err, "--feed-max-bytes"), streams.Silence(r.options.Domain))
				r.logger.Warn("cannot relay to the feed; nothing is lost, and it is tried again", "cause", err, "remedy", remedy)
			}
			failing, pause = true, retryAfter
			r.stream.Store(nil)
		case failing && err == nil:
			r.logger.Info("relaying to the feed again")
			failing = false
		case more:
			continue
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// findStream has every world checked against a stream that is new, or that may have lost messages.
func (r *Relay) findStream(ctx context.Context) error {
	found, err := openStream(ctx, r.js, r.options)
	if known := r.stream.Load(); err != nil || known != nil && known.id == found.id && known.reconnects == found.reconnects {
		return err
	}
	r.stream.Store(found)
	for _, head := range r.log.Heads() {
		r.note(head.World)
	}
	return nil
}

// pass gives each world that is behind one message, and reports whether any is still behind.
func (r *Relay) pass(ctx context.Context) (bool, error) {
	var more atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentWorlds)
	s := r.stream.Load()
	for _, t := range r.due() {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			done, err := r.relay(ctx, s, t)
			switch _, ofLog := errors.AsType[logFault](err); {
			case errors.Is(err, store.ErrReplaced):
				r.note(t.world)
			case ofLog:
				r.logger.Error("cannot read a world for the feed", "world", t.world, "cause", err)
				r.postpone(t, time.Minute)
			case errors.Is(err, errOvertaken):
				r.postpone(t, retryAfter)
			case err != nil:
				return err // Finding the stream again queues every world.
			case !done:
				more.Store(true)
				r.note(t.world)
			}
			return nil
		})
	}
	err := group.Wait()
	return more.Load(), err
}

func (r *Relay) trackOf(world string) *track {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tracks[world]
	if t == nil {
		t = &track{world: world}
		r.tracks[world] = t
	}
	return t
}

// note queues a world for the next pass.
func (r *Relay) note(world string) {
	t := r.trackOf(world)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !t.queued {
		t.queued, r.queue = true, append(r.queue, t)
	}
}

// postpone keeps a world out of the passes for a while, even if it grows.
func (r *Relay) postpone(t *track, pause time.Duration) {
	r.note(t.world)
	r.mu.Lock()
	defer r.mu.Unlock()
	t.notBefore = time.Now().Add(pause)
}

// due takes the worlds of one pass off the queue.
func (r *Relay) due() (due []*track) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	r.queue = slices.DeleteFunc(r.queue, func(t *track) bool {
		if t.queued = now.Before(t.notBefore); !t.queued {
			due = append(due, t)
		}
		return !t.queued
	})
	return due
}
