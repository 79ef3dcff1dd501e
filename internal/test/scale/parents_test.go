package scale

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A chain is spawned from its root down, and a new cycle then looks at every link.
func BenchmarkChainOfParents(b *testing.B) {
	for _, length := range []int{600, 6000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			for b.Loop() {
				w := worldtest.New(b, "L", new(events.Design))
				parent := ""
				for i := range length {
					spawn := kinds.ActorSpawned.New(&events.ActorSpawned{Actor: fmt.Sprint("Link", i), Class: "Link", At: []float64{float64(i), 0, 0}, Parent: parent})
					spawn.Level, parent = "L", spawn.GetActorSpawned().Actor
					w.Send(spawn)
				}
				w.Send(kinds.CycleStarted.New(new(events.CycleStarted)))
				if w.Settle(); w.Counts.Actors != 0 {
					b.Fatalf("%d actors outlasted the cycle", w.Counts.Actors)
				}
			}
		})
	}
}
