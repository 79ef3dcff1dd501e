package servicetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

// The names of the forests that tests generate.
const (
	Level = "Forest"
	Actor = "Foliage"
)

// Event reads an event from JSON.
func Event(t testing.TB, format string, args ...any) *events.Event {
	t.Helper()
	event := new(events.Event)
	if err := codec.JSON.Unmarshal(fmt.Appendf(nil, format, args...), event); err != nil {
		t.Fatal(err)
	}
	return event
}

// Forest generates a hard forest: so far out that a float32 can't tell its
// stems apart, dense, and with about one stem in six stacked on another.
// It returns the design and every stem's key.
func Forest(seed uint64, species, stems int) (*events.Design, []*events.InstanceKey) {
	random := rand.New(rand.NewPCG(seed, 0))
	actor := &events.Actor{Name: Actor}
	for i := range species {
		name := fmt.Sprintf("Species%02d", i)
		actor.Components = append(actor.Components, &events.Component{Name: name, Mesh: "SM_" + name, Kind: events.ComponentKind_foliage})
	}
	keys := make([]*events.InstanceKey, stems)
	side, component := 10*math.Sqrt(float64(stems)), actor.Components[0]
	for i := range keys {
		if i > 0 && random.IntN(6) == 0 {
			keys[i] = &events.InstanceKey{Actor: Actor, Component: component.Name, At: keys[i-1].At, Nth: keys[i-1].Nth + 1}
		} else {
			component = actor.Components[random.IntN(species)]
			keys[i] = &events.InstanceKey{Actor: Actor, Component: component.Name, At: []float64{7.5e7 + side*random.Float64(), 4.3e8 + side*random.Float64(), 0}}
		}
		component.Instances = append(component.Instances, &events.Instance{At: keys[i].At})
	}
	random.Shuffle(stems, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return &events.Design{Actors: []*events.Actor{actor}}, keys
}

// Fell returns the event that removes a stem.
func Fell(key *events.InstanceKey) *events.Event {
	return &events.Event{Level: Level, Player: "p7", Body: &events.Event_InstanceRemoved{
		InstanceRemoved: &events.InstanceRemoved{Actor: key.Actor, Component: key.Component, At: slices.Clone(key.At), Nth: key.Nth},
	}}
}

// FellAll returns the events that remove some stems.
func FellAll(keys []*events.InstanceKey) []*events.Event {
	list := make([]*events.Event, len(keys))
	for i, key := range keys {
		list[i] = Fell(key)
	}
	return list
}

// Push gives a world's forest a design of any size.
func Push(t testing.TB, c *client.Client, world string, design *events.Design, renames ...*events.Rename) {
	t.Helper()
	hash, err := c.StageDesign(t.Context(), world, design, nil)
	if err == nil {
		_, err = c.Write(t.Context(), world, &events.Batch{Shard: "designer", Events: []*events.Event{
			{Level: Level, Body: &events.Event_DesignSet{DesignSet: &events.DesignSet{Staged: hash, Renames: renames}}},
		}})
	}
	if err != nil {
		t.Fatal(err)
	}
}
