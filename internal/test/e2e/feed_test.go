package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestTheFeedEqualsTheLogThroughKills(t *testing.T) {
	const worlds, kills, batchesBetween = 3, 8, 40
	store, data := t.TempDir(), t.TempDir()
	broker := startBroker(t, "-js", "-sd", store, "-p", "-1")
	service := startIngest(t, data, nil, "--nats", broker.nats, "--feed")
	c := servicetest.Connect(t, broker.nats)
	c.Patience = 0
	design, keys := servicetest.Forest(5, 2, 400)

	ctx, stop := context.WithCancel(t.Context())
	var batches atomic.Int64
	var writers sync.WaitGroup
	for n := range worlds {
		world := fmt.Sprint("w", n)
		servicetest.Push(t, c, world, design)
		writers.Go(func() {
			list := []*events.Event{servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 5}}}`)}
			for tick := 0; ctx.Err() == nil; tick++ {
				if _, err := c.Write(t.Context(), world, &events.Batch{Shard: "eu-1", Events: list}); err != nil {
					t.Error(err)
					return
				}
				batches.Add(1)
				some := keys[tick*20%len(keys):][:20]
				list = slices.Concat(servicetest.FellAll(some), []*events.Event{servicetest.Event(t, `{"clock_advanced": {"play_time": %d}}`, tick)})
			}
		})
	}
	random := rand.New(rand.NewPCG(7, 7))
	for kill := range kills {
		goal := batches.Load() + batchesBetween + random.Int64N(10*batchesBetween)
		servicetest.Eventually(t, "more batches are in", func() bool { return batches.Load() >= goal })
		if broker.kill(); kill%2 == 0 { // Killed with its broker, ingest's requests fail at once and don't wait out a time-out.
			service.kill()
		}
		if broker = startBroker(t, "-js", "-sd", store, "-p", broker.port()); kill%2 == 0 {
			service = startIngest(t, data, nil, "--nats", broker.nats, "--feed")
		}
	}
	service.kill()
	startIngest(t, data, nil, "--nats", broker.nats, "--feed")
	stop()
	writers.Wait()

	for n := range worlds {
		world := fmt.Sprint("w", n)
		servicetest.AwaitDecided(t, c, world)
		want := servicetest.Rows(t, c, world, new(events.RowsRequest))
		if log := servicetest.Log(t, c, world, 0); want[len(want)-1].Seq != uint64(len(log)) {
			t.Fatalf("%s has %d events, and rows up to %d", world, len(log), want[len(want)-1].Seq)
		}
		t.Logf("%s: %d rows, %d repeats", world, len(want), servicetest.ReadFeed(t, c, world).Expect(want))
	}
}
