package shard_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// engine is a shard.List that closes gaps in either way.
type engine struct {
	shifts    bool
	instances []shard.Instance
}

func (e *engine) Add(instance shard.Instance)            { e.instances = append(e.instances, instance) }
func (e *engine) Set(index int, instance shard.Instance) { e.instances[index] = instance }

func (e *engine) Remove(index int) {
	if last := len(e.instances) - 1; !e.shifts {
		e.instances[index], index = e.instances[last], last
	}
	e.instances = slices.Delete(e.instances, index, index+1)
}

// game is a shard with one tracked component, the Forest's pines.
type game struct {
	engine
	world    *world
	client   *shard.Client
	level    *shard.Level
	pines    *shard.Tracker
	design   []*events.Instance
	position *events.State
	// corrections counts the tracker's calls to the list.
	corrections int
}

type countedList struct{ *game }

func (l countedList) Add(in shard.Instance)        { l.corrections++; l.engine.Add(in) }
func (l countedList) Set(i int, in shard.Instance) { l.corrections++; l.engine.Set(i, in) }
func (l countedList) Remove(i int)                 { l.corrections++; l.engine.Remove(i) }

func (w *world) join(name string, design []*events.Instance, shifts bool) *game {
	g := &game{engine: engine{shifts: shifts}, world: w, client: w.open(shard.Options{Shard: name}), design: design}
	for _, instance := range design {
		g.Add(shard.Instance{At: instance.At, Custom: instance.Custom, ID: instance.Id})
	}
	g.level = g.client.Level("Forest")
	g.pines = g.level.Track(shard.Component{Actor: "Foliage", Name: "Pines", Design: design, List: countedList{g}, Shifts: shifts})
	g.load()
	return g
}

func (g *game) load() {
	g.position = g.world.load(g.client, "Forest")
	g.level.Restore(g.position)
}

func (g *game) write(list ...*events.Event) {
	_, err := g.client.Write(g.world.t.Context(), list...)
	check(g.world.t, err)
}

// hear applies the log up to seq.
func (g *game) hear(seq uint64) {
	if g.position.Seq >= seq {
		return
	}
	for event, err := range g.client.Watch(g.world.t.Context(), g.position) {
		check(g.world.t, err)
		g.level.Apply(event)
		if g.position.Seq = event.Seq; event.Seq >= seq {
			return
		}
	}
}

// label and describe round places, so that a build with slightly other numbers compares equal.
func label(at []float64, nth uint32, added bool) string {
	return fmt.Sprintf("%.0f #%d added=%t", at, nth, added)
}

func describe(in shard.Instance) string {
	if in.Scale == nil {
		in.Scale = []float32{1, 1, 1}
	}
	return fmt.Sprintf("at %.0f, scale %v, custom %v, wood %v", in.At, in.Scale, in.Custom, in.Values["wood"].AsInterface())
}

// byKey describes the list's instances, and checks that each one's key leads back to it.
func (g *game) byKey() map[string]string {
	all := map[string]string{}
	for index, instance := range g.instances {
		key := g.pines.Key(index)
		if back, ok := g.pines.Index(key); !ok || back != index {
			g.world.t.Fatalf("index %d has key %v, which has index %d, %t", index, key, back, ok)
		}
		all[label(key.At, key.Nth, key.Added)] = describe(instance)
	}
	return all
}

// expected works out from the service's state, without a tracker, what a list should hold.
func (w *world) expected(design []*events.Instance) map[string]string {
	instances, stacked := map[string]shard.Instance{}, map[string]uint32{}
	for _, instance := range design {
		stack := label(instance.At, 0, false)
		instances[label(instance.At, stacked[stack], false)] = shard.Instance{At: instance.At, Custom: instance.Custom}
		stacked[stack]++
	}
	saved, designed := w.saved(), maps.Clone(instances)
	if saved.WholeList {
		clear(instances)
	}
	for _, s := range saved.Removed {
		delete(instances, label(s.At, s.Nth, false))
	}
	for _, s := range slices.Concat(saved.Changed, saved.Added, saved.Instances) {
		key := label(s.At, s.Nth, s.Added || slices.Contains(saved.Added, s))
		instance := shard.Instance{At: s.At, Scale: s.Scale, Custom: s.Custom, Values: s.Values}
		if s.To != nil {
			instance.At = s.To
		}
		if s.Custom == nil {
			instance.Custom = designed[key].Custom
		}
		instances[key] = instance
	}
	all := map[string]string{}
	for key, instance := range instances {
		all[key] = describe(instance)
	}
	return all
}

// wantAgreement lets the games hear the whole log, and holds them and a fresh load to the service's state.
func (w *world) wantAgreement(games ...*game) {
	w.t.Helper()
	design := games[0].design
	games = append(games, w.join("fresh", design, false))
	want, seq := w.expected(design), w.seq()
	for i, g := range games {
		g.hear(seq)
		if diff := cmp.Diff(want, g.byKey()); diff != "" {
			w.t.Fatalf("game %d of %d (-service +game):\n%s", i+1, len(games), diff)
		}
	}
}
