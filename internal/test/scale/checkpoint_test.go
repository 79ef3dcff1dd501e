package scale

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// BenchmarkCheckpoint times a checkpoint from its request to its receipt, in
// the real service, after 100 new changes at random places.
func BenchmarkCheckpoint(b *testing.B) {
	design, keys := servicetest.Forest(1, 8, 1_000_000)
	for _, changes := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint("changes=", changes), func(b *testing.B) {
			s, random, shade := servicetest.Start(b, ingest.Options{}), rand.New(rand.NewPCG(1, 1)), float32(0)
			servicetest.Push(b, s.Client, "w", design)
			recolour := func(keys []*events.InstanceKey) {
				var list []*events.Event
				for _, key := range keys {
					shade++
					list = append(list, &events.Event{Level: servicetest.Level, Body: &events.Event_InstanceChanged{
						InstanceChanged: &events.InstanceChanged{Actor: key.Actor, Component: key.Component, At: key.At, Nth: key.Nth, Custom: []float32{shade}},
					}})
				}
				s.Write("w", list...)
			}
			for chunk := range slices.Chunk(keys[:changes], 8000) {
				recolour(chunk)
			}
			for b.Loop() {
				b.StopTimer()
				recolour(keys[random.IntN(changes-100):][:100])
				batch := &events.Batch{Shard: "test", Events: []*events.Event{servicetest.Event(b, `{"checkpoint_requested": {"checkpoint": "Bridge"}}`)}}
				b.StartTimer()
				if receipt, err := s.Client.Write(b.Context(), "w", batch); err != nil || len(receipt.Issues) > 0 {
					b.Fatal(receipt, err)
				}
			}
			if slots, err := s.Client.Slots(b.Context(), "w"); err != nil || slots.Slots[0].Counts.Changed != uint64(changes) {
				b.Fatal(slots, err)
			}
		})
	}
}
