package verbs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
)

// KeeperConfig is what all of a process's keepers share.
type KeeperConfig struct {
	Tuning            sequencer.Tuning
	ExternalCompactor bool
	// Clock is nil for the machine's.
	Clock clock.Source
	// Retain is the age past which history is trimmed; 0 keeps all of it.
	Retain time.Duration
	Feed   feed.Options
	// Conn, if set, is the connection on which requests come. Leases stand still while it is down.
	Conn *nats.Conn
	// FeedConn is the feed's own connection, so that its large messages queue before no receipt.
	FeedConn  *nats.Conn
	Memory    *Memory
	Telemetry *telemetry.Telemetry
	Log       *slog.Logger
}

// Keeper puts together all that serves the worlds of one store: a service alone, or one partition of a cluster.
type Keeper struct {
	*Service
	Store     *store.Store
	Sequencer *sequencer.Sequencer
	// Relay is nil if the feed is off.
	Relay  *feed.Relay
	config KeeperConfig

	// confirmed is the time that retention goes by.
	confirmed *confirmedTime
}

// NewKeeper returns the keeper of a store. cluster is nil for a service that runs alone.
func NewKeeper(data *store.Store, config KeeperConfig, cluster Cluster) (*Keeper, error) {
	data.CacheWithin(config.Memory.Work)
	data.Designs().ExpectPlay()
	k := &Keeper{Store: data, config: config}
	readers := &sequencer.Readers{
		Recent: recent.New(data, config.Memory.Work, config.Feed.On),
		Index:  search.NewIndexWithin(data, config.Memory.Work),
	}
	if config.Feed.On {
		var err error
		if k.Relay, err = feed.New(data, config.FeedConn, config.Feed, config.Log); err != nil {
			return nil, err
		}
		k.Relay.Recent = readers.Recent
		if cluster != nil {
			k.Relay.CatchUp = cluster.CatchUp
		}
	}
	past := history.NewWithin(data, config.Log, config.Memory.Work)
	writeClock := newClock(data, config.Clock, cluster != nil)
	config.Tuning.Now = writeClock.Now
	config.Tuning.Committed = config.Telemetry.Committed
	config.Tuning.Readers = readers
	k.Sequencer = sequencer.Start(data, past, config.Log, config.Tuning)
	k.Service = New(Parts{
		Store: data, History: past, Sequencer: k.Sequencer, Readers: readers,
		Cluster: cluster, Feed: k.Relay, Memory: config.Memory, Telemetry: config.Telemetry, Log: config.Log,
	})
	k.clock = writeClock
	k.confirmed = newConfirmedTime(store.ForRetention, data, writeClock, config.Log)
	k.serviceTime = newServiceTime(newConfirmedTime(store.ForRealTime, data, writeClock, config.Log))
	k.warnOfLongStop()
	return k, nil
}

// Run does the work that no request asks for, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { k.KeepIndex(ctx) })
	running.Go(func() { k.recent.Run(ctx) })
	running.Go(func() { k.Reclaim(ctx) })
	running.Go(func() { k.sweepBlobs(ctx) })
	running.Go(func() { k.WatchClock(ctx) })
	running.Go(func() { k.confirmed.keep(ctx) })
	running.Go(func() { k.serviceTime.origin.keep(ctx) })
	running.Go(func() { k.keepLeases(ctx) })
	running.Go(func() { k.keepRinging(ctx) })
	if k.Relay != nil {
		running.Go(func() { k.Relay.Run(ctx) })
	}
	if k.config.Retain > 0 {
		running.Go(func() { k.Retain(ctx, k.config.Retain) })
	}
	if !k.config.ExternalCompactor {
		running.Go(func() { compactor.Run(ctx, Hosted{Service: k.Service}, k.config.Telemetry, k.config.Log) })
	}
}

// ConfirmedTime returns the time that retention goes by, which is zero while there is no world.
func (k *Keeper) ConfirmedTime() time.Time { return k.confirmed.now() }

// Close must follow Run and the last answer. It leaves the store open.
func (k *Keeper) Close() {
	k.Service.Close()
	k.Sequencer.Close()
}
