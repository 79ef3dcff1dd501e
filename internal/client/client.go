// Package client calls the service's verbs over NATS. The shard client, the
// commands and an external compactor all go through it.
package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/codec"
	"github.com/coppice/coppice/internal/tracing"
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
}

// Call sends request to a world's verb and decodes the answer into reply.
func (c *Client) Call(ctx context.Context, world, verb string, request, reply codec.Message) error {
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
	if verb == "rollback" {
		held = replayTimeout
	}
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := c.try(ctx, bus.Subject(world, verb), body, reply, held+replyTimeout)
		if backoff == firstBackoff { // Being held as asked was no outage.
			began = began.Add(min(time.Since(began), held))
		}
		if !Retryable(err) || c.Patience > 0 && time.Since(began) > c.Patience {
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

var protobufHeader = nats.Header{"Content-Type": {string(codec.Protobuf)}}

func headerFor(ctx context.Context) nats.Header {
	trace := tracing.From(ctx)
	if trace.Parent == "" {
		return protobufHeader
	}
	header := maps.Clone(protobufHeader)
	if header.Set(tracing.ParentHeader, trace.Parent); trace.State != "" {
		header.Set(tracing.StateHeader, trace.State)
	}
	return header
}

func (c *Client) try(ctx context.Context, subject string, body []byte, reply codec.Message, timeout time.Duration) error {
	attempt, cancel := c.whileConnected(ctx, timeout)
	defer cancel()
	answer, err := c.Conn.RequestMsgWithContext(attempt, &nats.Msg{Subject: subject, Header: headerFor(ctx), Data: body})
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, nats.ErrNoResponders):
		return events.Errorf(events.Unavailable, "no Coppice service answers on this NATS server; start ingest with --nats")
	case c.Conn.IsClosed(), errors.Is(err, nats.ErrMaxPayload), errors.Is(err, nats.ErrBadSubject), errors.Is(err, nats.ErrConnectionDraining):
		return fmt.Errorf("request to %s: %w", subject, err)
	default:
		return events.Errorf(events.Unavailable, "no reply from the service; is ingest running?")
	}
	if answer.Header.Get("Nats-Service-Error") == "" {
		return reply.UnmarshalVT(answer.Data)
	}
	var failure events.Failure
	if failure.UnmarshalVT(answer.Data) != nil || failure.Error == nil {
		return fmt.Errorf("request to %s: %s", subject, answer.Header.Get("Nats-Service-Error"))
	}
	return failure.Error
}

// whileConnected ends an attempt early when the connection drops, since its
// reply is then lost. It looks only once a reply is late, to keep the usual path cheap.
func (c *Client) whileConnected(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	const interval = 250 * time.Millisecond
	attempt, cancel := context.WithCancel(ctx)
	reconnects, deadline := c.Conn.Stats().Reconnects, time.Now().Add(timeout)
	watch := time.AfterFunc(interval, func() {
		defer cancel()
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for c.Conn.IsConnected() && c.Conn.Stats().Reconnects == reconnects && time.Now().Before(deadline) {
			select {
			case <-ticker.C:
			case <-attempt.Done():
				return
			}
		}
	})
	return attempt, func() { watch.Stop(); cancel() }
}
