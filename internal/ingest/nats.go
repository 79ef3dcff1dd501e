package ingest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/codec"
	"github.com/coppice/coppice/internal/service"
	"github.com/coppice/coppice/internal/tracing"
	"github.com/coppice/coppice/internal/workers"
)

// queueGroup makes a cluster's nodes share the requests.
const queueGroup = "ingest"

// natsDoor passes requests from NATS to the service.
type natsDoor struct {
	*Service
	discovery *discovery
	// mu orders a request that was admitted before the wait for all replies.
	mu      sync.RWMutex
	replies *workers.Pool
}

func (s *Service) serveNATS(Options) error {
	door := &natsDoor{Service: s, discovery: newDiscovery(), replies: workers.New()}
	subscription, err := s.conn.QueueSubscribe(bus.Subject("*", "*"), queueGroup, door.receive)
	if err != nil {
		return err
	}
	s.onStop(func() {
		s.verbs.close()
		door.mu.Lock()
		door.replies.Close()
		door.mu.Unlock()
		// With the broker gone there is nobody left to tell.
		_ = subscription.Unsubscribe()
		_ = s.conn.FlushTimeout(brokerTimeout)
	})
	if err := s.conn.FlushTimeout(brokerTimeout); err != nil {
		return err
	}
	if err := s.conn.LastError(); errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), subscription.Subject) {
		return fmt.Errorf("%w; let ingest's NATS user subscribe to %s", err, subscription.Subject)
	}
	return errors.Join(door.discovery.subscribe(s.conn), s.conn.FlushTimeout(brokerTimeout))
}

// isInbox tells the subjects that may be replied to. NATS doesn't check a reply subject
// against its sender's permissions, so answering anywhere else would let a sender publish with ours.
func isInbox(subject string) bool {
	return strings.HasPrefix(subject, "_INBOX") || strings.HasPrefix(subject, "_R_.")
}

func (d *natsDoor) receive(msg *nats.Msg) {
	if msg.Reply != "" && !isInbox(msg.Reply) {
		d.log.Warn("ignoring a request whose reply subject is no inbox", "subject", msg.Subject)
		return
	}
	request := service.Request{
		Format: codec.FormatOf(headerValue(msg.Header, "Content-Type")), Body: msg.Data,
		Trace: tracing.Context{Parent: headerValue(msg.Header, tracing.ParentHeader), State: headerValue(msg.Header, tracing.StateHeader)},
	}
	request.World, request.Verb, _ = strings.Cut(strings.TrimPrefix(msg.Subject, "coppice.v1."), ".")

	d.mu.RLock()
	defer d.mu.RUnlock()
	if refusal := d.verbs.Admit(request); refusal != nil {
		d.discovery.count(request.Verb, 0, refusal)
		d.reply(msg, request.Format, nil, refusal)
		return
	}
	d.replies.Go(func() {
		began := time.Now()
		answer, failure := d.verbs.Answer(d.verbs.waits, request)
		d.discovery.count(request.Verb, time.Since(began), failure)
		d.reply(msg, request.Format, answer, failure)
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

func (d *natsDoor) reply(to *nats.Msg, format codec.Format, answer []byte, failure *events.Error) {
	if to.Reply == "" {
		if failure != nil {
			d.log.Warn("refused a message whose sender won't hear of it; send it as a request", "subject", to.Subject, "cause", service.Printable(failure))
		}
		return
	}
	reply := &nats.Msg{Subject: to.Reply, Data: answer}
	if format == codec.Protobuf {
		reply.Header = protobufHeader
	}
	var err error
	if failure != nil {
		failure = service.Printable(failure)
		reply.Header = nats.Header{
			"Content-Type":        {string(format)},
			micro.ErrorHeader:     {failure.Message},
			micro.ErrorCodeHeader: {fmt.Sprint(service.Status(failure))},
		}
		reply.Data, err = format.Marshal(&events.Failure{Error: failure})
	}
	if err == nil {
		err = d.conn.PublishMsg(reply)
	}
	if err != nil {
		d.log.Warn("cannot reply; the sender will ask again", "subject", to.Subject, "cause", err)
	}
}
