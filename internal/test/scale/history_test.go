package scale

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// BenchmarkHistory asks a service that has just started about two logs, of which
// one is ten times as long, over the same 50,000 recoloured trees. The player and
// the place asked about were last heard of in the first 200,000 events.
func BenchmarkHistory(b *testing.B) {
	const stems, perBatch, early = 50_000, 1000, 200_000
	design, keys := servicetest.Forest(1, 8, stems)
	for _, length := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint("events=", length), func(b *testing.B) {
			s, random := servicetest.Start(b, ingest.Options{}), rand.New(rand.NewPCG(1, 1))
			servicetest.Push(b, s.Client, "w", design)
			for written := 0; written < length; written += perBatch {
				batch := &events.Batch{Shard: "eu-1"}
				for n := written; n < written+perBatch; n++ {
					key := keys[random.IntN(stems)]
					event := &events.Event{Level: servicetest.Level, Player: fmt.Sprint("p", random.IntN(500)), Body: &events.Event_InstanceChanged{
						InstanceChanged: &events.InstanceChanged{Actor: key.Actor, Component: key.Component, At: key.At, Nth: key.Nth, Custom: []float32{float32(1 + n%9)}},
					}}
					if n < early && n%perBatch == 0 {
						event = servicetest.Event(b, `{"level": "Forest", "player": "vandal", "instance_added": {"actor": "Foliage", "component": "Species00", "at": [%d, 0, 0]}}`, n/perBatch)
					}
					batch.Events = append(batch.Events, event)
				}
				if _, err := s.Client.Write(b.Context(), "w", batch); err != nil {
					b.Fatal(err)
				}
			}
			s.Stop()
			finishIndex(b, s.Options.Data)
			s.Resume()

			b.Run("moment", func(b *testing.B) {
				for b.Loop() {
					request := &events.StateRequest{Level: "Elsewhere", AtSeq: new(uint64(early + random.IntN(length-early)))}
					if state, err := s.Client.State(b.Context(), "w", request); err != nil || state.Seq != *request.AtSeq {
						b.Fatal(state, err)
					}
				}
			})
			orchard := []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: []float64{0, 0, 0}, Radius: 1000}}}}
			b.Run("revert", func(b *testing.B) {
				for b.Loop() {
					// Each is another moment, so that no cache has it.
					moment := uint64(1 + perBatch*(10+random.IntN(100)))
					wanted := &events.Reversion{ToSeq: moment, Part: &events.Part{Shapes: orchard}}
					preview, err := s.Client.Revert(b.Context(), "w", &events.RevertRequest{Reversion: wanted})
					if err != nil || preview.ChangeCount == 0 {
						b.Fatal(preview, err)
					}
				}
			})
			for name, only := range map[string]*events.Selection{"player": {Players: []string{"vandal"}}, "place": {Shapes: orchard}} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						var found events.Found
						request := &events.FindRequest{Filter: &events.Filter{Only: only}, NewestFirst: true, Limit: 100}
						if err := s.Client.Call(b.Context(), "w", "find", request, &found); err != nil || len(found.Events) != 100 {
							b.Fatal(len(found.Events), err)
						}
					}
				})
			}
		})
	}
}

// finishIndex does at once what an idle service does by itself.
func finishIndex(b *testing.B, data string) {
	s, err := store.Open(data)
	if err != nil {
		b.Fatal(err)
	}
	if err := errors.Join(search.NewIndex(s).CatchUp(b.Context(), "w"), s.Close()); err != nil {
		b.Fatal(err)
	}
}
