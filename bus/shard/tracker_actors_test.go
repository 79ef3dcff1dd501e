package shard_test

import (
	"slices"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

const cartLogs = 3

func spawnCart() *events.Event {
	own := &events.Actor{Components: []*events.Component{{Name: "Logs", Mesh: "SM_Log", Instances: row(cartLogs)}}}
	spawned := &events.ActorSpawned{Actor: "Cart", Class: "BP_Cart", At: place(0), Design: own}
	return &events.Event{Level: "Forest", Body: &events.Event_ActorSpawned{ActorSpawned: spawned}}
}

func destroyCart() *events.Event {
	return &events.Event{Level: "Forest", Body: &events.Event_ActorDestroyed{ActorDestroyed: &events.ActorDestroyed{Actor: "Cart"}}}
}

func unload(n int) *events.Event {
	event := fell(n)
	event.GetInstanceRemoved().Actor, event.GetInstanceRemoved().Component = "Cart", "Logs"
	return event
}

// cart is the game's side of the spawned actor.
type cart struct {
	engine
	logs *shard.Tracker
}

func (g *game) buildCart() *cart {
	c := new(cart)
	for _, log := range row(cartLogs) {
		c.Add(shard.Instance{At: log.At})
	}
	c.logs = g.level.Track(shard.Component{Actor: "Cart", Name: "Logs", Spawned: true, Design: row(cartLogs), List: c})
	return c
}

func (c *cart) take(index int) *events.Event {
	c.Remove(index)
	return c.logs.Removed(index)
}

func wantPlaces(t *testing.T, list *engine, want ...int) {
	t.Helper()
	var got []int
	for _, instance := range list.instances {
		got = append(got, int(instance.At[0]/place(1)[0]))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the list holds places %v, want %v", got, want)
	}
}

func TestASpawnedActorsComponentIsTrackedAndNeverDoubles(t *testing.T) {
	w := newForest(t, 1)
	spawner := w.join("a", row(1), false)
	own := spawner.buildCart()
	spawner.write(spawnCart(), own.take(0))
	w.write(unload(2))
	spawner.hear(w.seq())
	wantPlaces(t, &own.engine, 1)

	late := w.join("b", row(1), false)
	loaded := late.buildCart()
	late.load()
	wantPlaces(t, &loaded.engine, 1)
}

func TestTrackingEndsWithASpawnedActor(t *testing.T) {
	s := startService(t)
	for name, end := range map[string]func(*world, *game){
		"destroyed": func(w *world, _ *game) { w.write(destroyCart()) },
		"reset":     func(w *world, g *game) { g.write(resetOnRevisit(), leave()); w.write(enter()) },
		"wiped":     func(w *world, g *game) { w.write(wipe()); g.load() },
		"new cycle": func(w *world, g *game) { w.write(newCycle()); g.load() },
	} {
		t.Run(name, func(t *testing.T) {
			w := s.newWorld(t)
			w.push("Forest", row(1))
			g := w.join("a", row(1), false)
			gone := g.buildCart()
			g.write(spawnCart())
			end(w, g)
			if receipt := w.write(spawnCart(), unload(1)); len(receipt.Issues) > 0 {
				t.Fatal(receipt)
			}
			g.hear(w.seq())
			wantPlaces(t, &gone.engine, 0, 1, 2)
		})
	}
}

func TestAnActorSpawnedAgainHearsNothingOfItsNamesake(t *testing.T) {
	w := newForest(t, 1)
	g := w.join("a", row(1), false)
	old := g.buildCart()
	g.write(spawnCart(), old.take(0))
	w.write(unload(1))
	g.write(g.level.Destroyed("Cart"))
	fresh := g.buildCart()
	g.write(spawnCart())
	w.write(unload(2))

	g.hear(w.seq())
	wantPlaces(t, &old.engine, 1, 2)
	wantPlaces(t, &fresh.engine, 0, 1)
}

func TestTrackingEndsWithAComponentThatABuildEnds(t *testing.T) {
	w := newForest(t, 2)
	w.write(&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{RememberLevels: new(false)}}})
	addFence := &events.Event{Level: "Forest", Body: &events.Event_ComponentAdded{
		ComponentAdded: &events.ComponentAdded{Actor: "Foliage", Component: "Fence", Mesh: "SM_Post"},
	}}
	post := plant(5)
	post.GetInstanceAdded().Component = "Fence"

	g, fence := w.join("a", row(2), false), new(engine)
	g.level.Track(shard.Component{Actor: "Foliage", Name: "Fence", List: fence})
	w.write(addFence, post)
	g.hear(w.seq())
	wantPlaces(t, fence, 5)

	g.write(leave())
	w.write(enter())
	if receipt := w.write(addFence, post, fell(0)); len(receipt.Issues) > 0 {
		t.Fatal(receipt)
	}
	g.hear(w.seq())
	wantPlaces(t, fence)
	wantPlaces(t, &g.engine, 1)
}
