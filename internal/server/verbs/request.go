package verbs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/internal/wire/tracing"
)

// Request is one call of a verb.
type Request struct {
	// World is bus.NoWorld for a verb about the whole service.
	World, Verb string
	Format      codec.Format
	Body        []byte
	// User is the sender's login, if the transport has verified one.
	User string
	// Trace is the sender's, if it gave one.
	Trace tracing.Context
}

// call is the service as one request sees it. The verbs are its methods.
type call struct {
	*Service
	ctx   context.Context
	world string
	user  string
	// budget is the size in bytes at which a paged answer should stop.
	budget int
	// edition is the world's, as of when a paged answer was begun.
	edition store.Edition
	// heldIn is the epoch in which a read began to wait, or 0.
	heldIn uint64
	// giveBack is set while the call holds memory.
	giveBack func()
}

// Admit implements [Answerer].
func (s *Service) Admit(r Request) *events.Error {
	refusal := s.memory.Gate.Admit(r, s.telemetry)
	if refusal != nil {
		s.leases.Excuse(r.World)
	}
	return refusal
}

// Answer implements [Answerer].
func (s *Service) Answer(ctx context.Context, r Request) (reply []byte, failure *events.Error) {
	defer s.memory.Gate.Leave(r)
	ctx, end := s.observe(ctx, r)
	defer func() { end(failure) }()
	// A bug that one request meets fails only that request.
	defer func() {
		if cause := recover(); cause != nil {
			reply = nil
			failure = s.failure(r, fmt.Errorf("bug: %v\n%s", cause, debug.Stack()))
		}
	}()

	reply, err := s.dispatch(ctx, r)
	if err != nil {
		return nil, s.failure(r, err)
	}
	return reply, nil
}

// dispatch has the verb's handler answer a request.
func (s *Service) dispatch(ctx context.Context, r Request) ([]byte, error) {
	verb, err := route(r)
	if err != nil {
		return nil, err
	}
	c := &call{Service: s, ctx: ctx, world: r.World, user: r.User}
	defer c.release()
	reply, err := verb.answer(c, r)
	if err != nil {
		return nil, err
	}
	if len(reply) > maxReplyBytes {
		return nil, events.Errorf(events.TooLarge,
			"the answer has %d bytes and fits no message; ask for it in protobuf", len(reply))
	}
	return reply, nil
}

// route finds a request's verb, and checks all that can be checked without decoding the body.
func route(r Request) (Verb, error) {
	verb, known := verbsByName()[r.Verb]
	switch {
	case !known:
		names := strings.Join(slices.Sorted(maps.Keys(verbsByName())), ", ")
		return verb, events.Errorf(events.NotFound, "there is no verb %.40q; use one of %s", r.Verb, names)
	case len(r.Body) > events.MaxBatchBytes:
		return verb, TooLarge(r)
	case r.World == bus.NoWorld && verb.Scope&NoWorld != 0:
		return verb, nil
	case verb.Scope&OneWorld == 0:
		subject := bus.Subject(bus.NoWorld, r.Verb)
		return verb, events.Errorf(events.Invalid, "%s is about no one world; send it to %s", r.Verb, subject)
	default:
		return verb, events.CheckWorld(r.World)
	}
}

// failure turns an error into what the sender is told. A refusal goes out as it is. The service's own troubles name
// paths and stacks, so those go to its log, and the sender learns only what to do.
func (s *Service) failure(r Request, err error) *events.Error {
	refusal, ok := err.(*events.Error) //nolint:errorlint // One that is wrapped is about stored data, not the request.
	if ok {
		return refusal
	}
	if errors.Is(err, store.ErrTrimmed) {
		return tooOld(r.World, s.store.Head(r.World).GetBase())
	}
	if errors.Is(err, store.ErrReplaced) {
		return events.Errorf(events.Unavailable, "%v; send the request again", store.ErrReplaced)
	}
	s.log.Error("cannot answer", "world", r.World, "verb", r.Verb, "cause", store.WithRemedy(err))
	switch {
	case store.IsFull(err):
		return events.Errorf(events.Unavailable,
			"the service's disk is full; send the request again, and it goes through once there is room")
	case errors.Is(err, store.ErrDamaged):
		return events.Errorf(events.Unavailable,
			"the service's data is damaged; its operator finds the place in its log")
	default:
		return events.Errorf(events.Unavailable,
			"the service could not finish the request; send it again, and see the service's log if this goes on")
	}
}

// head returns the head of the call's world, which must exist.
func (c *call) head() (*stored.Head, error) {
	head := c.store.Head(c.world)
	if head == nil {
		return nil, events.Errorf(events.NotFound,
			"there is no world %q; one comes to be with its first event, and `coppice worlds` lists them", c.world)
	}
	if head.Deleted {
		return nil, events.Errorf(events.NotFound, "world %s was deleted; `coppice worlds` lists the others", c.world)
	}
	return head, nil
}

func tooOld(world string, base uint64) *events.Error {
	return events.Errorf(events.TooOld, "world %s keeps its history from seq %d on; "+
		"ask for a later moment or a slot, or load its state again", world, base)
}
