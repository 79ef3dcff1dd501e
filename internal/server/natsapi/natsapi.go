// Package natsapi serves the verbs over NATS. It is the way in for game servers.
//
// One subscription receives every request, on one goroutine. That goroutine only admits a request or refuses it, and
// never waits for an answer. Each admitted request is answered on a goroutine of its own, so a write that waits for
// its sync holds up no other. What bounds those goroutines is admission: see [verbs.Gate].
package natsapi

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/workers"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/signature"
	"github.com/coppice/coppice/internal/wire/tracing"
)

// queueGroup makes a cluster's nodes share the requests.
const queueGroup = "ingest"

// flushTimeout is how long a start or a stop waits to hear from the broker.
const flushTimeout = 2 * time.Second

// Server passes requests from NATS to the verbs.
type Server struct {
	conn         *nats.Conn
	verbs        *verbs.Drain
	log          *slog.Logger
	discovery    *discovery
	subscription *nats.Subscription
	backlog      *Backlog
	guard        *access.Guard

	// refusals keeps a sender from flooding the log.
	refusals rate.Sometimes

	// handlers has the goroutines that answer requests.
	handlers *workers.Pool
	// admitting is read-locked from a request's admission until its handler has been started.
	// Close locks it, so that the pool is never closed between the two.
	admitting sync.RWMutex
}

// Serve returns once the broker sends requests to the server. backlog is nil for a broker in another process.
func Serve(conn *nats.Conn, to *verbs.Drain, guard *access.Guard, backlog *Backlog, log *slog.Logger) (*Server, error) {
	s := &Server{conn: conn, verbs: to, guard: guard, backlog: backlog, log: log}
	s.discovery = newDiscovery()
	s.handlers = workers.New()
	s.refusals.Interval = time.Second
	if err := s.subscribe(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) subscribe() (err error) {
	s.subscription, err = s.conn.QueueSubscribe(bus.Subject("*", "*"), queueGroup, s.receive)
	if err != nil {
		return err
	}
	if err := s.conn.FlushTimeout(flushTimeout); err != nil {
		return err
	}
	// The broker refuses a subscription asynchronously. After the flush, any refusal has arrived.
	err = s.conn.LastError()
	if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), s.subscription.Subject) {
		return fmt.Errorf("%w; let ingest's NATS user subscribe to %s", err, s.subscription.Subject)
	}
	err = s.discovery.subscribe(s.conn)
	return errors.Join(err, s.conn.FlushTimeout(flushTimeout))
}

// Close drains the verbs, and returns once every reply has gone out.
func (s *Server) Close() {
	s.verbs.Close()
	s.admitting.Lock()
	s.handlers.Close()
	s.admitting.Unlock()
	// With the broker gone there is nobody left to tell.
	_ = s.subscription.Unsubscribe()
	_ = s.conn.FlushTimeout(flushTimeout)
}

// receive runs on the subscription's goroutine, so all other requests wait while it does.
func (s *Server) receive(msg *nats.Msg) {
	if msg.Reply != "" && !isInbox(msg.Reply) {
		s.log.Warn("ignoring a request whose reply subject is no inbox", "subject", msg.Subject)
		return
	}
	request := requestOf(msg)

	s.admitting.RLock()
	defer s.admitting.RUnlock()
	refusal := s.identify(&request, msg.Header)
	if refusal == nil {
		refusal = s.verbs.Admit(request)
	}
	if refusal != nil {
		s.discovery.count(request.Verb, 0, refusal)
		s.reply(msg, request.Format, nil, refusal)
		return
	}
	s.handlers.Go(func() { s.handle(msg, request) })
}

// identify gives a request the user who has signed it. Play isn't signed, and pays nothing for that.
func (s *Server) identify(request *verbs.Request, header nats.Header) (refusal *events.Error) {
	if !signature.Covers(request.Verb) {
		return nil
	}
	request.User, refusal = s.guard.Signer(headerValue(header, signature.Header), request.World, request.Verb, request.Body)
	if refusal != nil {
		s.refusals.Do(func() {
			s.log.Warn("refused a staff action for its login", "verb", request.Verb, "cause", verbs.Printable(refusal))
		})
	}
	return refusal
}

// handle answers an admitted request.
func (s *Server) handle(msg *nats.Msg, request verbs.Request) {
	began := time.Now()
	answer, failure := s.verbs.Answer(s.verbs.Waits(), request)
	if !s.backlog.admits(len(answer)) {
		failure = verbs.NoRoom()
	}
	s.discovery.count(request.Verb, time.Since(began), failure)
	s.reply(msg, request.Format, answer, failure)
}

// requestOf reads a message on the subject coppice.v1.<world>.<verb>.
func requestOf(msg *nats.Msg) verbs.Request {
	world, verb, _ := strings.Cut(strings.TrimPrefix(msg.Subject, "coppice.v1."), ".")
	return verbs.Request{
		World:  world,
		Verb:   verb,
		Format: codec.FormatOf(headerValue(msg.Header, "Content-Type")),
		Body:   msg.Data,
		Trace: tracing.Context{
			Parent: headerValue(msg.Header, tracing.ParentHeader),
			State:  headerValue(msg.Header, tracing.StateHeader),
		},
	}
}

// headerValue finds a header in any case of its name, which NATS itself does not.
func headerValue(header nats.Header, wanted string) string {
	for name, values := range header {
		if strings.EqualFold(name, wanted) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}
