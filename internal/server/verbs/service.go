// Package verbs answers the protocol's verbs, whatever carries them.
package verbs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/internal/wire/tracing"
)

const (
	// maxReplyBytes leaves room for headers in a NATS message.
	maxReplyBytes = 1<<20 - 4<<10
	// A page stops soon after so many bytes of protobuf. JSON takes about three times as many.
	protobufPageBytes = 640 << 10
	jsonPageBytes     = 240 << 10
)

// Answerer is what a transport passes requests to: one store's service, or a cluster's node.
type Answerer interface {
	// Admit reserves room for a request, or refuses it as Overloaded. Answer must follow a success.
	Admit(Request) *events.Error
	// Answer returns the reply to an admitted request, in its format. When ctx
	// ends, waiting stops, but a write that has begun is still finished.
	Answer(context.Context, Request) ([]byte, *events.Error)
}

// Order gives writes their places: the sequencer itself, or a cluster's stream before it.
// Both methods return once this node has the result on disk.
type Order interface {
	Submit(*sequencer.Write) (*events.Receipt, error)
	Stage(store.Blob) error
}

// Parts are what a service is made of.
type Parts struct {
	Store     *store.Store
	History   *history.History
	Sequencer *sequencer.Sequencer
	// Cluster, Feed and Telemetry may be nil.
	Cluster   Cluster
	Feed      *feed.Relay
	Telemetry *telemetry.Telemetry
	Log       *slog.Logger
	// Gate is shared by a node's partitions.
	Gate *Gate
}

// Service answers for the worlds of one store. It is safe for concurrent use.
type Service struct {
	store     *store.Store
	history   *history.History
	sequencer *sequencer.Sequencer
	order     Order
	cluster   Cluster
	feed      *feed.Relay
	telemetry *telemetry.Telemetry
	index     *search.Index
	log       *slog.Logger

	gate       *Gate
	partitions uint32
	packed     packedStates
	backups    backups
	// trimmed wakes Reclaim.
	trimmed chan struct{}
}

// New returns a service over its parts.
func New(p Parts) *Service {
	s := &Service{
		store: p.Store, history: p.History, sequencer: p.Sequencer, order: p.Sequencer, cluster: p.Cluster, feed: p.Feed, telemetry: p.Telemetry,
		index: search.NewIndex(p.Store), log: p.Log,
		gate: p.Gate, backups: backups{open: map[string]*backup{}}, trimmed: make(chan struct{}, 1),
	}
	if p.Cluster != nil {
		s.order, s.partitions = p.Cluster, uint32(p.Cluster.Partitions())
	}
	return s
}

// KeepIndex keeps the lookup index up until ctx ends.
func (s *Service) KeepIndex(ctx context.Context) { s.index.Run(ctx, s.log) }

// Request is one call of a verb.
type Request struct {
	// World is bus.NoWorld for a verb about the whole service.
	World, Verb string
	Format      codec.Format
	Body        []byte
	// Trace is the sender's, if it gave one.
	Trace tracing.Context
}

// call is a request being answered.
type call struct {
	*Service
	ctx   context.Context
	world string
	// budget is where a paged answer should stop.
	budget int
}

// Admit implements [Answerer].
func (s *Service) Admit(r Request) *events.Error { return s.gate.Admit(r, s.telemetry) }

// Answer implements [Answerer].
func (s *Service) Answer(ctx context.Context, r Request) (reply []byte, failure *events.Error) {
	defer s.gate.Leave(r)
	ctx, end := s.observe(ctx, r)
	defer func() { end(failure) }()
	defer func() {
		if cause := recover(); cause != nil {
			reply, failure = nil, s.failure(r, fmt.Errorf("bug: %v\n%s", cause, debug.Stack()))
		}
	}()
	v, err := s.route(r)
	if err == nil {
		reply, err = v.answer(&call{Service: s, ctx: ctx, world: r.World}, r)
	}
	if err == nil && len(reply) > maxReplyBytes {
		err = events.Errorf(events.TooLarge, "the answer has %d bytes and fits no message; ask for it in protobuf", len(reply))
	}
	if err != nil {
		return nil, s.failure(r, err)
	}
	return reply, nil
}

func (s *Service) route(r Request) (Verb, error) {
	v, ok := verbsByName()[r.Verb]
	switch {
	case !ok:
		return v, events.Errorf(events.NotFound, "there is no verb %.40q; use one of %s", r.Verb, strings.Join(slices.Sorted(maps.Keys(verbsByName())), ", "))
	case len(r.Body) > events.MaxBatchBytes:
		return v, TooLarge(r)
	case r.World == bus.NoWorld && v.Scope&NoWorld != 0:
		return v, nil
	case v.Scope&OneWorld == 0:
		return v, events.Errorf(events.Invalid, "%s is about no one world; send it to %s", r.Verb, bus.Subject(bus.NoWorld, r.Verb))
	default:
		return v, events.CheckWorld(r.World)
	}
}

// failure keeps the service's own troubles, with their paths and stacks, for its log.
func (s *Service) failure(r Request, err error) *events.Error {
	if refusal, ok := err.(*events.Error); ok { //nolint:errorlint // One that is wrapped is about stored data, not the request.
		return refusal
	}
	if errors.Is(err, store.ErrTrimmed) {
		return tooOld(r.World, s.store.Head(r.World).GetBase())
	}
	s.log.Error("cannot answer", "world", r.World, "verb", r.Verb, "cause", store.WithRemedy(err))
	if store.IsFull(err) {
		return events.Errorf(events.Unavailable, "the service's disk is full; send the request again, and it goes through once there is room")
	}
	if errors.Is(err, store.ErrDamaged) {
		return events.Errorf(events.Unavailable, "the service's data is damaged; its operator finds the place in its log")
	}
	return events.Errorf(events.Unavailable, "the service could not finish the request; send it again, and see the service's log if this goes on")
}

// head returns the head of the call's world, which must exist.
func (c *call) head() (*stored.Head, error) {
	head := c.store.Head(c.world)
	if head == nil {
		return nil, events.Errorf(events.NotFound, "there is no world %q; one comes to be with its first event, and `coppice worlds` lists them", c.world)
	}
	if head.Deleted {
		return nil, events.Errorf(events.NotFound, "world %s was deleted; `coppice worlds` lists the others", c.world)
	}
	return head, nil
}

func tooOld(world string, base uint64) *events.Error {
	return events.Errorf(events.TooOld, "world %s keeps its history from seq %d on; ask for a later moment or a slot, or load its state again", world, base)
}
