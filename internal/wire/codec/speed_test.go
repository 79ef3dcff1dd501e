package codec

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/coppice/coppice/events"
)

// fellings returns a batch of 100 removals by any of 1,000 players, and one of a regrowth of the same instances.
func fellings() (removals, regrowth *events.Batch) {
	random := rand.New(rand.NewPCG(1, 1))
	removals, regrown := &events.Batch{Shard: "eu-1"}, new(events.ChangesUndone)
	for n := range uint64(100) {
		species := fmt.Sprint("Species", random.IntN(8))
		at := []float64{4e5 * random.Float64(), 4e5 * random.Float64(), 5e3 * random.Float64()}
		removals.Events = append(removals.Events, &events.Event{
			Level: "Forest", Player: fmt.Sprint("player-", 100_000+37*random.IntN(1000)),
			Body: &events.Event_InstanceRemoved{InstanceRemoved: &events.InstanceRemoved{Actor: "Foliage", Component: species, At: at}},
		})
		regrown.Instances = append(regrown.Instances, &events.UndoneChange{Actor: "Foliage", Component: species, Mesh: "SM", At: at, Undoes: n + 1})
	}
	return removals, &events.Batch{Events: []*events.Event{{Level: "Forest", Body: &events.Event_InstancesRegrown{InstancesRegrown: regrown}}}}
}

// BenchmarkDecode shows what the fast paths and the arena each save, on a batch about 100 instances.
func BenchmarkDecode(b *testing.B) {
	removals, regrowth := fellings()
	for _, c := range []struct {
		name    string
		format  Format
		batch   *events.Batch
		library func(data []byte, into *events.Batch) error
	}{
		{"protobuf", Protobuf, removals, func(data []byte, into *events.Batch) error { return into.UnmarshalVT(data) }},
		{"regrowth", Protobuf, regrowth, func(data []byte, into *events.Batch) error { return into.UnmarshalVT(data) }},
		{"json", JSON, removals, func(data []byte, into *events.Batch) error { return protojson.Unmarshal(data, into) }},
	} {
		data, err := c.format.Marshal(c.batch)
		if err != nil {
			b.Fatal(err)
		}
		measure := func(way string, decode func(data []byte, into *events.Batch) error) {
			b.Run(c.name+"/"+way, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := decode(data, new(events.Batch)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		measure("library", c.library)
		measure("fast", func(data []byte, into *events.Batch) error { return c.format.Unmarshal(data, into) })
		arena := requestArenas.newArena()
		measure("arena", func(data []byte, into *events.Batch) error {
			defer arena.reset()
			return arena.Unmarshal(c.format, data, into)
		})
	}
}
