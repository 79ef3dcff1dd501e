package design

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/wire/codec"
)

// forest has rotated and scaled instances, of which every stackEvery-th stands on the one before.
func forest(instances, stackEvery int) *events.Design {
	random := rand.New(rand.NewPCG(1, 1))
	c := &events.Component{Name: "Pines", Mesh: "SM_Pine"}
	for i := range instances {
		at := []float64{random.Float64() * 1e5, 4.3e8 + random.Float64()*1e5, 0}
		if i%stackEvery == 1 {
			at = c.Instances[i-1].At
		}
		c.Instances = append(c.Instances, &events.Instance{At: at, Rotation: []float32{0, 0, random.Float32(), 1}, Scale: []float32{1, 1, float32(i)}})
	}
	return &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{c}}}}
}

func stage(t testing.TB, d *events.Design) (*Library, Hash) {
	blobs := map[Hash][]byte{}
	put := func(page *events.Design) Hash {
		hash, data, err := Encode(page)
		if err != nil {
			t.Fatal(err)
		}
		blobs[hash] = data
		return hash
	}
	var parts []string
	for _, page := range codec.DesignPages(d) {
		parts = append(parts, put(page).String())
	}
	return NewLibrary(func(hash Hash) ([]byte, error) { return blobs[hash], nil }), put(&events.Design{Parts: parts})
}

func TestEveryInstanceIsFoundByItsKey(t *testing.T) {
	d := forest(30_000, 3)
	library, hash := stage(t, d)
	level, err := library.Level(hash)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := library.Level(hash); again != level {
		t.Error("a second world got a second copy")
	}
	c := level.Actor("Foliage").Component("Pines")
	for i, designed := range d.Actors[0].Components[0].Instances {
		nth, at := uint32(i%3%2), geom.At(designed.At)
		for _, sent := range []geom.Vec{at, {at[0] + 0.001, at[1], 0}} {
			found, ok := c.Find(sent, nth, nil, geom.Reach{Distance: 0.01})
			if !ok || found != c.Key(found.Instance) || found.At != at || found.Nth != nth || c.Scale(found.Instance)[2] != float32(i) {
				t.Fatalf("row %d, sent as %v, is not found", i, sent)
			}
		}
	}
}

// BenchmarkMemory measures the live heap that one design takes when a hundred worlds hold it.
func BenchmarkMemory(b *testing.B) {
	const instances = 1 << 20
	library, hash := stage(b, forest(instances, 100))
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		before, fresh := heap(), NewLibrary(library.fetch)
		var worlds [100]*Level
		for i := range worlds {
			var err error
			if worlds[i], err = fresh.Level(hash); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric((heap()-before)/instances, "B/instance")
		runtime.KeepAlive(worlds)
	}
}
