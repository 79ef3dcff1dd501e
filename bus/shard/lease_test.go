package shard_test

import (
	"slices"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// startAndDie has a shard take a lease and enter a level, and say no more.
func (w *world) startAndDie(name string, lease float64) {
	start := &events.Event{Body: &events.Event_ShardStarted{ShardStarted: &events.ShardStarted{Lease: lease}}}
	_, err := w.raw.Write(w.t.Context(), w.name, &events.Batch{Shard: name, Events: []*events.Event{start, enter()}})
	check(w.t, err)
}

// evictedBy waits for a shard's eviction, and returns all who were evicted until then.
func (w *world) evictedBy(name string) (evicted []string) {
	servicetest.Eventually(w.service.t, name+" is evicted", func() bool {
		evicted = nil
		for _, event := range w.history(0) {
			if eviction := event.GetShardEvicted(); eviction != nil {
				evicted = append(evicted, eviction.Shard)
			}
		}
		return slices.Contains(evicted, name)
	})
	return evicted
}

func TestOnlyASilentShardIsEvicted(t *testing.T) {
	long.Test(t)
	for name, options := range map[string]cluster.Options{
		"alone":   {},
		"cluster": {On: true, Node: "a", Partitions: 2, Replicas: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running := servicetest.Start(t, ingest.Options{Cluster: options})
			w := (&service{t: t, url: running.URL()}).newWorld(t)
			alive := w.open(shard.Options{Shard: "alive"})
			check(t, alive.Start(t.Context(), &events.ShardStarted{Lease: 2}))
			w.load(alive, "Forest")

			// The longer leases measure the time that the living shard gets through, before and after a restart.
			w.startAndDie("first", 3)
			w.evictedBy("first")
			w.startAndDie("second", 3)
			seq := w.seq()
			running.Stop()
			running.Resume()
			if got := w.evictedBy("second"); !slices.Equal(got, []string{"first", "second"}) {
				t.Fatalf("evicted %v", got)
			}
			if news := w.history(seq); len(news) != 1 {
				t.Fatalf("the log gained %v, want only the eviction", news)
			}
			list, err := w.raw.Shards(t.Context(), w.name)
			check(t, err)
			if len(list) != 1 || list[0].Shard != "alive" || list[0].Lease != 2 || list[0].LastHeard == nil {
				t.Fatalf("the shards are %v", list)
			}
		})
	}
}
