// Package verbs answers the protocol's verbs, whatever carries them.
//
// A transport turns what it receives into a [Request], and passes that to an [Answerer] in two steps. Admit is quick,
// and reserves room at the [Gate]. Answer may block: it finds the verb's handler, which decodes the body, does the
// work and encodes the reply.
//
// For a write, this package does all that needs no world's state, on the request's own goroutine: it checks the batch,
// and stores the designs that it carries. The [Order] does the rest, one write of a world at a time.
package verbs

import (
	"context"
	"log/slog"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/server/leases"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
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
// Its methods return once this node has the result on disk.
type Order interface {
	Submit(*sequencer.Write) (*events.Receipt, error)
	Stage(store.Blob) error
	Mark(*stored.Marking) error
	Note(*events.Action) error
}

// Parts are what a service is made of.
type Parts struct {
	Store     *store.Store
	History   *history.History
	Sequencer *sequencer.Sequencer
	// Readers are those that the sequencer hands its facts to.
	Readers *sequencer.Readers
	// Cluster, Feed and Telemetry may be nil.
	Cluster   Cluster
	Feed      *feed.Relay
	Telemetry *telemetry.Telemetry
	Log       *slog.Logger
	// Memory is shared by a node's partitions.
	Memory *Memory
}

// Service answers for the worlds of one store. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	history *history.History
	// Reads ask the sequencer for a world's state. Writes go to order, which is the sequencer too outside a cluster.
	sequencer *sequencer.Sequencer
	order     Order
	cluster   Cluster
	feed      *feed.Relay
	telemetry *telemetry.Telemetry
	index     *search.Index
	recent    *recent.Log
	clock     *clock.Clock
	log       *slog.Logger
	// serviceTime is what real_time goes by.
	serviceTime *serviceTime

	memory     *Memory
	partitions uint32
	// fetched holds what is being fetched, from one stretch to the next.
	fetched *budget.Cache[fetchKey, []byte]
	// positions holds where shards' reads have got to.
	positions *budget.Cache[positionKey, positions]
	// texts holds the events that reads have lately given in JSON.
	texts   recent.Texts
	backups backups
	leases  leases.Table
	// trimmed wakes Reclaim, and sweepAsked the sweeps.
	trimmed, sweepAsked chan struct{}
}

// New returns a service over its parts.
func New(p Parts) *Service {
	s := &Service{
		store:      p.Store,
		history:    p.History,
		sequencer:  p.Sequencer,
		order:      p.Sequencer,
		cluster:    p.Cluster,
		feed:       p.Feed,
		telemetry:  p.Telemetry,
		index:      p.Readers.Index,
		recent:     p.Readers.Recent,
		log:        p.Log,
		memory:     p.Memory,
		fetched:    budget.NewCache[fetchKey, []byte](p.Memory.Work),
		positions:  budget.NewCache[positionKey, positions](p.Memory.Work),
		backups:    backups{open: map[string]*backup{}},
		trimmed:    make(chan struct{}, 1),
		sweepAsked: make(chan struct{}, 1),
	}
	if p.Cluster != nil {
		s.order = p.Cluster
		s.partitions = uint32(p.Cluster.Partitions())
	}
	return s
}

// KeepIndex keeps the lookup index up until ctx ends.
func (s *Service) KeepIndex(ctx context.Context) { s.index.Run(ctx, s.log) }
