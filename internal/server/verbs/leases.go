package verbs

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/leases"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// concurrentEvictions lets many worlds' evictions share a commit.
	concurrentEvictions = 64
	// evictionsAtOnce keeps a decision of the longest names within a message.
	evictionsAtOnce = 1000
)

// Hear notes a request of a shard (H2). A cluster's follower calls it for those that other nodes took.
func (s *Service) Hear(world, shard string, session *uint64) {
	now, _ := s.clock.Source()
	s.leases.Hear(world, shard, session, now)
}

// hearEverywhere is Hear for a request that is no write, and so would not reach a cluster's other nodes by itself.
func (c *call) hearEverywhere(shard string, session *uint64) error {
	if c.cluster == nil {
		c.Hear(c.world, shard, session)
		return nil
	}
	// In a cluster, only the stream is heard. So all nodes know of the last time, and a busy watcher can be spared.
	now, _ := c.clock.Source()
	if now.Sub(c.leases.LastHeard(c.world, shard)).Abs() < leases.Tick {
		return nil
	}
	return c.cluster.Renew(&stored.Renewal{World: c.world, Shard: shard, Session: session})
}

func (c *call) renew(request *events.RenewRequest) (*events.Renewed, error) {
	if err := events.CheckName("shard", request.Shard); err != nil {
		return nil, err
	}
	if _, err := c.head(); err != nil {
		return nil, err
	}
	// This comes first, since the world may take long to load.
	if err := c.hearEverywhere(request.Shard, request.Session); err != nil {
		return nil, err
	}
	w, err := c.sequencer.Current(c.world)
	if err != nil {
		return nil, err
	}
	name := world.Name(request.Shard)
	shard := w.Shards.At(name)
	if request.Session != nil && !w.AcceptsSession(request.Shard, *request.Session) {
		return nil, events.Errorf(events.StaleSession, "session %d is not the latest start of shard %s: "+
			"another process has its name; stop this one", *request.Session, name)
	}
	if w.Leases.At(name) == 0 {
		return new(events.Renewed), nil
	}
	return &events.Renewed{Lease: shard.Lease}, nil
}

// keepLeases evicts the shards whose leases run out, until ctx ends. The uptime has a goroutine of its own, so that a
// world that is slow to load doesn't pass for an outage.
func (k *Keeper) keepLeases(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	prover := prover{keeper: k}
	running.Go(func() { eachTick(ctx, prover.prove) })
	eachTick(ctx, func() { k.evictExpired(ctx) })
}

func eachTick(ctx context.Context, work func()) {
	ticker := time.NewTicker(leases.Tick)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			work()
		case <-ctx.Done():
			return
		}
	}
}

// evictExpired makes one pass over the worlds that have leases.
func (s *Service) evictExpired(ctx context.Context) {
	heads := s.store.Leased()
	s.leases.KeepOnly(func(world string) bool { return heads[world] != nil })
	var passes errgroup.Group
	passes.SetLimit(concurrentEvictions)
	for name, head := range heads {
		if s.knowsLeases(head) && len(s.leases.Expired(name)) == 0 {
			continue
		}
		passes.Go(func() error { return s.evictExpiredIn(ctx, head) })
	}
	if err := passes.Wait(); err != nil {
		// Whatever stops this stops the shards' writes too, and is reported there. The next pass tries again.
		s.log.Debug("cannot look after a world's leases", "cause", err)
	}
}

func (s *Service) evictExpiredIn(ctx context.Context, head *stored.Head) error {
	if err := s.watchLeases(head); err != nil {
		return err
	}
	expired := s.leases.Expired(head.World)
	if len(expired) == 0 {
		return nil
	}
	slices.SortFunc(expired, func(a, b leases.Lease) int { return cmp.Compare(a.Began, b.Began) })
	decision := &events.Decision{Epoch: head.Epoch, Design: design.HashFrom(head.Manifest).String()}
	for _, lease := range expired[:min(len(expired), evictionsAtOnce)] {
		expiry := &events.LeaseExpired{Shard: lease.Shard, Began: lease.Began}
		decision.Events = append(decision.Events, kinds.LeaseExpired.New(expiry))
	}
	if _, err := s.submit(ctx, "decide", &sequencer.Write{World: head.World, Decision: decision}); err != nil {
		return err
	}
	for _, event := range decision.Events {
		s.log.Info("a shard's lease ran out", "world", head.World, "shard", kinds.LeaseExpired.Body(event).GetShard())
	}
	return nil
}

func (s *Service) knowsLeases(head *stored.Head) bool {
	return s.leases.Knows(head.World, lineage.Latest(head).GetEpoch(), head.Leased)
}

// watchLeases brings the table up to a world's head. It loads the world only if its leases may have changed.
func (s *Service) watchLeases(head *stored.Head) error {
	if s.knowsLeases(head) {
		return nil
	}
	w, err := s.sequencer.Current(head.World)
	if err != nil {
		return err
	}
	s.leases.Watch(head.World, w.Epoch, w.Seq, leasesOf(w))
	return nil
}

func leasesOf(w *world.World) []leases.Lease {
	var list []leases.Lease
	for name, began := range w.Leases.All() {
		shard := w.Shards.At(name)
		length := time.Duration(shard.Lease * float64(time.Second))
		lease := leases.Lease{Shard: string(name), Session: shard.Session, Began: began, Length: length}
		lease.MayHaveRestarted = w.AcceptsSession(lease.Shard, shard.Session+1)
		list = append(list, lease)
	}
	return list
}
