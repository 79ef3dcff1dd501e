//go:build unix

package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// BenchmarkClusterRate gives one node, and two nodes on three brokers, the same work.
func BenchmarkClusterRate(b *testing.B) {
	b.Run("alone", func(b *testing.B) { fellForests(b, startIngest(b, b.TempDir(), nil).nats) })
	for _, syncInterval := range []string{"always", "2m"} {
		b.Run("cluster, sync_interval "+syncInterval, func(b *testing.B) { fellForests(b, startFleet(b, syncInterval, 2).urls) })
	}
}

// BenchmarkFailover reports the longest that any of 16 writers waits for a receipt, after a kill. An operation is one kill.
// For a broker, it also reports the most by which that outlasts NATS's own pause: until each stream takes a message again.
func BenchmarkFailover(b *testing.B) {
	for _, victim := range []string{"node", "broker"} {
		b.Run(victim, func(b *testing.B) {
			f := startFleet(b, "always", 2)
			var pauses, elections, beyond []float64
			for round := 0; b.Loop(); round++ {
				i := round % 2
				kill, restart := f.nodes[i].kill, f.startNode
				if victim == "broker" {
					i = f.leader()
					kill, restart = f.brokers[i].kill, f.startBroker
				}
				pause, election := f.pauseAfter(kill)
				pauses, elections, beyond = append(pauses, pause), append(elections, election), append(beyond, pause-election)
				restart(i)
				f.awaitAgreement()
			}
			b.ReportMetric(slices.Max(pauses), "worst-s")
			b.ReportMetric(slices.Sorted(slices.Values(pauses))[len(pauses)/2], "median-s")
			if victim == "broker" {
				b.ReportMetric(slices.Max(elections), "worst-election-s")
				b.ReportMetric(slices.Max(beyond), "beyond-election-s")
			}
		})
	}
}

func (f *fleet) pauseAfter(kill func()) (pause, election float64) {
	var killed atomic.Bool
	var ready, writers sync.WaitGroup
	waits := make([]float64, 16)
	for n := range waits {
		c := servicetest.Connect(f.t, f.urls)
		ready.Add(1)
		writers.Go(func() {
			defer c.Conn.Close()
			for before, after := 0, 0; after < 5; before++ {
				if killed.Load() {
					after++
				} else if before == 5 {
					ready.Done()
				}
				began := time.Now()
				if _, err := c.Write(f.t.Context(), fmt.Sprint("w", n), &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(f.t, `{"autosave_enabled": {"enabled": true}}`)}}); err != nil {
					f.t.Error(err)
				}
				waits[n] = max(waits[n], time.Since(began).Seconds())
			}
		})
	}
	status := f.status()
	ready.Wait()
	kill()
	killed.Store(true)
	began := time.Now()
	js, err := jetstream.New(f.client.Conn)
	for p := range status.Partitions {
		servicetest.Eventually(f.t, "the stream takes a message", func() bool {
			ctx, cancel := context.WithTimeout(f.t.Context(), 100*time.Millisecond)
			defer cancel()
			_, err = js.Publish(ctx, fmt.Sprintf("coppice.cluster.%s.propose.%d", status.Id, p), []byte("coppice\x01"), jetstream.WithRetryAttempts(0)) // A barrier.
			return err == nil
		})
	}
	election = time.Since(began).Seconds()
	writers.Wait()
	return slices.Max(waits), election
}
