// Package natsapi serves the verbs over NATS. It is the way in for game servers.
package natsapi

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/workers"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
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
	// mu orders a request that was admitted before the wait for all replies.
	mu      sync.RWMutex
	replies *workers.Pool
}

// Serve returns once the broker sends requests to the server.
func Serve(conn *nats.Conn, to *verbs.Drain, log *slog.Logger) (*Server, error) {
	s := &Server{conn: conn, verbs: to, log: log, discovery: newDiscovery(), replies: workers.New()}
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
	err = s.conn.LastError()
	if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), s.subscription.Subject) {
		return fmt.Errorf("%w; let ingest's NATS user subscribe to %s", err, s.subscription.Subject)
	}
	return errors.Join(s.discovery.subscribe(s.conn), s.conn.FlushTimeout(flushTimeout))
}

// Close drains the verbs, and returns once every reply has gone out.
func (s *Server) Close() {
	s.verbs.Close()
	s.mu.Lock()
	s.replies.Close()
	s.mu.Unlock()
	// With the broker gone there is nobody left to tell.
	_ = s.subscription.Unsubscribe()
	_ = s.conn.FlushTimeout(flushTimeout)
}

// isInbox tells the subjects that may be replied to. NATS doesn't check a reply subject
// against its sender's permissions, so answering anywhere else would let a sender publish with ours.
func isInbox(subject string) bool {
	return strings.HasPrefix(subject, "_INBOX") || strings.HasPrefix(subject, "_R_.")
}

func (s *Server) receive(msg *nats.Msg) {
	if msg.Reply != "" && !isInbox(msg.Reply) {
		s.log.Warn("ignoring a request whose reply subject is no inbox", "subject", msg.Subject)
		return
	}
	request := verbs.Request{
		Format: codec.FormatOf(headerValue(msg.Header, "Content-Type")), Body: msg.Data,
		Trace: tracing.Context{Parent: headerValue(msg.Header, tracing.ParentHeader), State: headerValue(msg.Header, tracing.StateHeader)},
	}
	request.World, request.Verb, _ = strings.Cut(strings.TrimPrefix(msg.Subject, "coppice.v1."), ".")

	s.mu.RLock()
	defer s.mu.RUnlock()
	if refusal := s.verbs.Admit(request); refusal != nil {
		s.discovery.count(request.Verb, 0, refusal)
		s.reply(msg, request.Format, nil, refusal)
		return
	}
	s.replies.Go(func() {
		began := time.Now()
		answer, failure := s.verbs.Answer(s.verbs.Waits(), request)
		s.discovery.count(request.Verb, time.Since(began), failure)
		s.reply(msg, request.Format, answer, failure)
	})
}

// headerValue allows for NATS header names being case-sensitive.
func headerValue(header nats.Header, wanted string) string {
	for name, values := range header {
		if strings.EqualFold(name, wanted) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

var protobufHeader = nats.Header{"Content-Type": {string(codec.Protobuf)}}

func (s *Server) reply(to *nats.Msg, format codec.Format, answer []byte, failure *events.Error) {
	if to.Reply == "" {
		if failure != nil {
			s.log.Warn("refused a message whose sender won't hear of it; send it as a request", "subject", to.Subject, "cause", verbs.Printable(failure))
		}
		return
	}
	reply := &nats.Msg{Subject: to.Reply, Data: answer}
	if format == codec.Protobuf {
		reply.Header = protobufHeader
	}
	var err error
	if failure != nil {
		failure = verbs.Printable(failure)
		reply.Header = nats.Header{
			"Content-Type":        {string(format)},
			micro.ErrorHeader:     {failure.Message},
			micro.ErrorCodeHeader: {fmt.Sprint(verbs.Status(failure))},
		}
		reply.Data, err = format.Marshal(&events.Failure{Error: failure})
	}
	if err == nil {
		err = s.conn.PublishMsg(reply)
	}
	if err != nil {
		s.log.Warn("cannot reply; the sender will ask again", "subject", to.Subject, "cause", err)
	}
}
