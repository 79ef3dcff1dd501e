package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

const (
	// lookEvery is how often a request whose reply is late is looked after. The usual path pays for none of that.
	lookEvery = 250 * time.Millisecond
	// firstCopy is how late a reply may be before a copy of the request goes out beside it, perhaps to
	// another node. Nothing else tells that the one which took it has died. Each later copy waits twice as long.
	firstCopy = time.Second
)

// answered ends an attempt whose copy was answered first.
type answered struct{ *nats.Msg }

func (answered) Error() string { return "a copy of the request was answered" }

// try sends a request, which the service may hold for a while on purpose. With copies, it is one that is cheap to repeat.
func (c *Client) try(ctx context.Context, request *nats.Msg, reply codec.Message, held time.Duration, copies bool) error {
	subject := request.Subject
	attempt, end := context.WithCancelCause(ctx)
	defer end(nil)
	reconnects := c.Conn.Stats().Reconnects
	defer time.AfterFunc(lookEvery, func() { end(c.lookAfter(attempt, end, request, reconnects, held, copies)) }).Stop()

	answer, err := c.Conn.RequestMsgWithContext(attempt, request)
	cause := context.Cause(attempt)
	if copied, ok := errors.AsType[answered](cause); ok {
		answer, err = copied.Msg, nil
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case HasCode(cause, events.Forbidden), errors.Is(cause, errSilent):
		return cause
	case errors.Is(err, nats.ErrNoResponders):
		return errNobody
	case c.Conn.IsClosed() && errors.Is(c.Conn.LastError(), nats.ErrAuthorization):
		return events.Errorf(events.Forbidden, "the NATS server no longer takes this login; connect again with a secret that is in force")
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

// lookAfter returns once no reply can come any more, with the reason if it knows one.
func (c *Client) lookAfter(attempt context.Context, end context.CancelCauseFunc, request *nats.Msg, reconnects uint64, held time.Duration, copies bool) error {
	due, ticker := time.Now().Add(held-lookEvery), time.NewTicker(lookEvery)
	defer ticker.Stop()
	quiet := silence{conn: c.Conn}
	for nextCopy := firstCopy; c.Conn.IsConnected() && c.Conn.Stats().Reconnects == reconnects && time.Since(due) < replyTimeout; {
		if err := c.refusalOf(request.Subject); err != nil {
			return err
		}
		// A request that is costly to repeat gets all of its time.
		isOverdue := time.Since(due) > replyTimeout-2*lookEvery || copies && time.Since(due) > silentAfter
		if quiet.exceeds(silentAfter) && isOverdue && canMove(c.Conn) {
			return errSilent
		}
		if copies && time.Since(due) >= nextCopy-lookEvery/2 {
			nextCopy *= 2
			go func() {
				if answer, err := c.Conn.RequestMsgWithContext(attempt, request); err == nil {
					end(answered{answer})
				} else if errors.Is(err, nats.ErrNoResponders) {
					end(nil)
				}
			}()
		}
		select {
		case <-ticker.C:
		case <-attempt.Done():
			return nil
		}
	}
	return nil
}

// refusalOf returns an error if NATS has barred a request or its reply, which it tells only the connection.
func (c *Client) refusalOf(subject string) error {
	err := c.Conn.LastError()
	inbox := cmp.Or(c.Conn.Opts.InboxPrefix, "_INBOX")
	switch {
	case !errors.Is(err, nats.ErrPermissionViolation):
		return nil
	case strings.Contains(err.Error(), fmt.Sprintf("%q", subject)):
		return events.Errorf(events.Forbidden, "this NATS user may not send to %s; connect as one whose role has that verb and world", subject)
	case strings.Contains(err.Error(), `Subscription to "`+inbox+"."):
		return events.Errorf(events.Forbidden, "this NATS user may not take replies at %s; give it the inbox prefix that it has rights to", inbox)
	default:
		return nil
	}
}
