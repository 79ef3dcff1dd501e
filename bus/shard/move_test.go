package shard_test

import (
	"errors"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func TestAMoveHasBothLevelsReloadUnlessTheGameFollowsMoves(t *testing.T) {
	w := newForest(t, 1)
	w.push("Moor", row(1))
	w.write(spawnCart())
	c := w.open(shard.Options{Shard: "eu-1"})
	forest, err := c.Load(t.Context(), "Forest")
	check(t, err)
	moor, err := c.Load(t.Context(), "Moor")
	check(t, err)

	w.write(c.Level("Forest").Moved("Cart", "Moor", place(9)))
	for _, state := range []*events.State{forest, moor} {
		for _, err := range c.Watch(t.Context(), state) {
			if err != nil && !errors.Is(err, shard.ErrReload) {
				t.Fatal(err)
			}
		}
	}
}

func TestATrackedActorIsHandedToAnotherShard(t *testing.T) {
	w := newForest(t, 1)
	w.push("Moor", row(1))
	w.write(spawnCart())
	sender := w.join("eu-1", row(1), false)
	left := sender.buildCart()
	c := w.open(shard.Options{Shard: "eu-2", FollowMoves: true})
	loaded, err := c.Load(t.Context(), "Moor")
	check(t, err)

	sender.write(left.take(0), sender.level.Moved("Cart", "Moor", place(9)))
	moor := &game{level: c.Level("Moor")}
	var arrived *cart
	for event, err := range c.Watch(t.Context(), loaded) {
		check(t, err)
		moor.level.Apply(event)
		if event.GetActorMoved() != nil {
			state, err := c.ActorState(t.Context(), "Moor", "Cart")
			check(t, err)
			arrived = moor.buildCart()
			moor.level.RestoreActor(state, "Cart")
			wantPlaces(t, &arrived.engine, 1, 2)
			w.write(in("Moor", unload(1)))
		}
		if event.GetInstanceRemoved() != nil {
			break
		}
	}
	wantPlaces(t, &arrived.engine, 2)
}

func TestTrackingEndsWhenAnotherShardMovesTheActor(t *testing.T) {
	w := newForest(t, 1)
	w.push("Moor", row(1))
	w.write(spawnCart())
	g := w.join("eu-1", row(1), false)
	left := g.buildCart()

	from := w.seq()
	w.write(w.open(shard.Options{Shard: "eu-2"}).Level("Forest").Moved("Cart", "Moor", nil), spawnCart(), unload(0))
	for _, event := range w.history(from) {
		g.level.Apply(event)
	}
	wantPlaces(t, &left.engine, 0, 1, 2)
}
