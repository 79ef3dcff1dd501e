package shard_test

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func playTime(seconds float64) *events.Event {
	return kinds.ClockAdvanced.New(&events.ClockAdvanced{PlayTime: &seconds})
}

func TestARenewedActorIsTrackedUntilItExpires(t *testing.T) {
	w := newForest(t, 1)
	g := w.join("a", row(1), false)
	cart := g.buildCart()
	spawn := spawnCart()
	spawn.GetActorSpawned().ExpiresAfter = 60
	g.write(spawn, playTime(50), g.level.RenewActor("Cart"))

	w.write(playTime(109))
	w.write(unload(2))
	g.hear(w.seq())
	wantPlaces(t, &cart.engine, 0, 1)

	w.write(playTime(110))
	if receipt := w.write(spawnCart(), unload(1)); len(receipt.Issues) > 0 {
		t.Fatal(receipt)
	}
	g.hear(w.seq())
	wantPlaces(t, &cart.engine, 0, 1)
}

func TestARenewedAreaHoldsItsGroundUntilItExpires(t *testing.T) {
	w := newForest(t, 1)
	w.write(kinds.RulesSet.New(&events.Rules{Instances: &events.InstanceSettings{RegrowAfter: 1}}))
	g := w.join("a", row(1), false)
	ball := &events.Sphere{Center: []float64{0, 0, 0}, Radius: 1000}
	plot := kinds.AreaPlaced.New(&events.Area{
		Name: "Plot", Resets: events.Resets_never, ExpiresAfter: 60,
		Shapes: []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: ball}}},
	})
	plot.Level = "Forest"
	w.write(plot, fell(0), playTime(50))
	g.write(g.level.RenewArea("Plot"))

	w.write(playTime(109))
	g.hear(w.seq())
	wantPlaces(t, &g.engine)

	w.write(playTime(110))
	g.hear(w.seq())
	wantPlaces(t, &g.engine, 0)
}
