package scale

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/test/worldtest"
)

// BenchmarkPlay decides, folds and regrows what the shards of ops/bench send, without a server or a file. An operation is one event.
func BenchmarkPlay(b *testing.B) {
	const worlds, trees, species, batch, eventsPerTick = 16, 1_000_000, 8, 100, 5000
	random := rand.New(rand.NewPCG(1, 0))
	anywhere := func() []float64 {
		return []float64{400_000 * random.Float64(), 400_000 * random.Float64(), 5000 * random.Float64()}
	}
	foliage := &events.Actor{Name: servicetest.Actor}
	for n := range species {
		foliage.Components = append(foliage.Components, &events.Component{Name: fmt.Sprint("Tree", n), Mesh: fmt.Sprint("SM_", n), CustomCount: 1})
	}
	places := make([][3]float64, trees)
	for tree := range places {
		places[tree] = [3]float64(anywhere())
		component := foliage.Components[tree%species]
		component.Instances = append(component.Instances, &events.Instance{At: places[tree][:]})
	}
	first := worldtest.New(b, servicetest.Level, &events.Design{Actors: []*events.Actor{foliage}})
	first.Send(servicetest.Event(b, `{"rules_set": {"instances": {"regrow_after": 50, "regrow_after_per_mesh": {"SM_0": 2}}}}`))
	var all []*worldtest.World
	for range worlds {
		all = append(all, first.Twin())
	}
	for _, component := range foliage.Components {
		component.Instances = nil
	}

	deed := func(tree int) *events.Event {
		at := places[tree%trees]
		actor, component := servicetest.Actor, foliage.Components[tree%species].Name
		event := &events.Event{Level: servicetest.Level, Player: "ann"}
		switch roll := random.IntN(10); {
		case roll == 0:
			event.Body = &events.Event_InstanceAdded{InstanceAdded: &events.InstanceAdded{Actor: actor, Component: component, At: anywhere()}}
		case roll < 3:
			event.Body = &events.Event_InstanceChanged{InstanceChanged: &events.InstanceChanged{Actor: actor, Component: component, At: at[:], Custom: []float32{1}}}
		default:
			event.Body = &events.Event_InstanceRemoved{InstanceRemoved: &events.InstanceRemoved{Actor: actor, Component: component, At: at[:]}}
		}
		return event
	}
	b.ResetTimer()
	for n := range b.N / batch {
		w, done := all[n%worlds], n/worlds*batch
		list := make([]*events.Event, batch)
		for i := range list {
			list[i] = deed(n%worlds*trees/worlds + done + i)
		}
		w.Send(list...)
		if done%eventsPerTick == 0 {
			w.Send(&events.Event{PlayTime: new(float64(1 + done/eventsPerTick)), Body: &events.Event_ClockAdvanced{ClockAdvanced: new(events.ClockAdvanced)}})
			w.Settle()
		}
	}
}
