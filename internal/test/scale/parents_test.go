package scale

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// playChain spawns a chain from its root down. A new cycle then looks at every link.
func playChain(t testing.TB, length int) {
	w := worldtest.New(t, "L", new(events.Design))
	parent := ""
	for i := range length {
		name := fmt.Sprint("Link", i)
		spawn := kinds.ActorSpawned.New(&events.ActorSpawned{Actor: name, Class: "Link", At: []float64{float64(i), 0, 0}, Parent: parent})
		spawn.Level = "L"
		w.Send(spawn)
		parent = name
	}
	w.Send(kinds.CycleStarted.New(new(events.CycleStarted)))
	w.Settle()
	if w.Counts.Actors != 0 {
		t.Fatalf("%d actors outlasted the cycle", w.Counts.Actors)
	}
}

// allocated counts the whole process's bytes, so a test that calls it must not be parallel.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// A walk to the root lists the actors on its way, so the bytes allocated count the walks.
func TestAChainOfParentsCostsByItsLength(t *testing.T) {
	short := allocated(func() { playChain(t, 600) })
	long := allocated(func() { playChain(t, 6000) })
	t.Logf("600 links allocate %d KiB, and 6,000 allocate %d", short>>10, long>>10)
	if long > 20*short {
		t.Error("ten times the links cost over twenty times as much")
	}
}

func BenchmarkChainOfParents(b *testing.B) {
	for _, length := range []int{600, 6000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			for b.Loop() {
				playChain(b, length)
			}
		})
	}
}
