// Package client calls the service's verbs over NATS. The shard client, the
// commands and an external compactor all go through it.
package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

const (
	// replyTimeout is how long a request may go unanswered before it counts as lost.
	replyTimeout = 10 * time.Second
	// maxHeld is the longest that the service holds a request, whatever wait it asks for.
	maxHeld = time.Minute
	// replayTimeout allows for a rollback's replay of the log since its first event.
	replayTimeout = 5 * time.Minute
	firstBackoff  = 10 * time.Millisecond
	maxBackoff    = 500 * time.Millisecond
)

// Client is safe for concurrent use. Its methods send a request again after any
// retryable failure; the service's own failures come back as *events.Error.
type Client struct {
	Conn *nats.Conn
	// Patience is how long to go on retrying one request; 0 is until the context ends.
	Patience time.Duration
	// Direct, if set, takes the place of Conn: it calls a service in the same process, and nothing is retried.
	Direct func(ctx context.Context, world, verb string, request, reply codec.Message) error
}

// Call sends request to a world's verb and decodes the answer into reply.
func (c *Client) Call(ctx context.Context, world, verb string, request, reply codec.Message) error {
	if c.Direct != nil {
		return c.Direct(ctx, world, verb, request, reply)
	}
	if world != bus.NoWorld {
		if err := events.CheckWorld(world); err != nil {
			return err
		}
	}
	body, err := request.MarshalVT()
	if err != nil {
		return err
	}
	if len(body) > events.MaxBatchBytes {
		return events.Errorf(events.TooLarge, "the request has %d bytes; the limit is %d", len(body), events.MaxBatchBytes)
	}
	held, began := waitOf(request), time.Now()
	// A write is known by its id, and the other two cost next to nothing.
	copies := slices.Contains([]string{"append", "control", "support", "decide", "read", "worlds"}, verb)
	if verb == "rollback" || verb == "revert" || verb == "trim" {
		held = replayTimeout
	}
	broker := mover{conn: c.Conn}
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := c.try(ctx, c.message(ctx, world, verb, body), reply, held, copies)
		if backoff == firstBackoff { // Being held as asked was no outage.
			began = began.Add(min(time.Since(began), held))
		}
		if !Retryable(err) {
			return err
		}
		isFirstMove := broker.consider(err)
		if isFirstMove { // The next broker gets a fair try.
			began = time.Now()
		} else if c.Patience > 0 && time.Since(began) > c.Patience {
			return err
		}
		select {
		case <-time.After(backoff/2 + rand.N(backoff)):
		case <-ctx.Done():
			return fmt.Errorf("%w, after %w", context.Cause(ctx), err)
		}
	}
}

// waitOf returns how long the service may hold a request on purpose.
func waitOf(request codec.Message) time.Duration {
	if held, ok := request.(interface{ GetWait() float64 }); ok && held.GetWait() > 0 {
		return time.Duration(min(held.GetWait(), maxHeld.Seconds()) * float64(time.Second))
	}
	return 0
}

// Retryable reports whether err is a failure that sending the request again may cure.
func Retryable(err error) bool {
	failure, ok := errors.AsType[*events.Error](err)
	return ok && failure.GetRetryable()
}

// HasCode reports whether err is the service's failure with that code.
func HasCode(err error, code string) bool {
	failure, ok := errors.AsType[*events.Error](err)
	return ok && failure.Code == code
}
