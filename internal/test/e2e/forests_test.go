package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// fellForests has 16 shards fell trees through the Go client. Each has a world of its own and
// one batch of 100 in flight. An operation is one batch, and every event must really apply.
func fellForests(b *testing.B, url string) {
	const shards, perBatch, stems = 16, 100, 1_000_000
	admin := servicetest.Connect(b, url)
	design, keys := servicetest.Forest(1, 8, stems)
	if b.N*perBatch > shards*stems {
		b.Fatal("the forests are too small for so long a run; use -benchtime 30000x")
	}
	staged, err := admin.StageDesign(b.Context(), bus.NoWorld, design, nil)
	if err != nil {
		b.Fatal(err)
	}
	clients := make([]*shard.Client, shards)
	for i := range clients {
		world := fmt.Sprint("w", i)
		set := &events.Event{Level: servicetest.Level, Body: &events.Event_DesignSet{DesignSet: &events.DesignSet{Staged: staged}}}
		if _, err := admin.Write(b.Context(), world, &events.Batch{Shard: "designer", Events: []*events.Event{set}}); err != nil {
			b.Fatal(err)
		}
		c, err := shard.Open(b.Context(), shard.Options{URL: url, World: world, Shard: "eu-1"})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := c.Load(b.Context(), servicetest.Level); err != nil {
			b.Fatal(err)
		}
		defer c.Close(b.Context()) //nolint:errcheck // Every batch has had its receipt.
		clients[i] = c
	}

	species, trees := flatten(keys)
	runtime.GC()
	b.ResetTimer()
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() {
			standing, batch := trees, make([]*events.Event, perBatch)
			for j := range batch {
				batch[j] = servicetest.Fell(&events.InstanceKey{Actor: servicetest.Actor, At: make([]float64, 3)})
			}
			for n := i; n < b.N; n += shards {
				for j, event := range batch {
					removal := event.GetInstanceRemoved()
					removal.Component, removal.Nth = species[standing[j].species], standing[j].nth
					copy(removal.At, standing[j].at[:])
				}
				standing = standing[perBatch:]
				if receipt, err := c.Write(b.Context(), batch...); err != nil || len(receipt.Issues) > 0 {
					b.Errorf("receipt %v, error %v", receipt, err)
					return
				}
			}
		})
	}
	running.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N*perBatch)/b.Elapsed().Seconds(), "events/s")
}

// tree holds no pointer, so that the shards' own garbage collector takes little of the machine.
type tree struct {
	at      [3]float64
	nth     uint32
	species uint32
}

func flatten(keys []*events.InstanceKey) (species []string, trees []tree) {
	for _, key := range keys {
		if !slices.Contains(species, key.Component) {
			species = append(species, key.Component)
		}
		trees = append(trees, tree{[3]float64(key.At), key.Nth, uint32(slices.Index(species, key.Component))})
	}
	return species, trees
}
