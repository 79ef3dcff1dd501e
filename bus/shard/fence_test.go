package shard_test

import (
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func (w *world) load(c *shard.Client, levels ...string) *events.State {
	state, err := c.Load(w.t.Context(), levels...)
	check(w.t, err)
	return state
}

func (w *world) wantRemoved(n int) {
	if removed := w.saved().Removed; len(removed) != n {
		w.t.Helper()
		w.t.Fatalf("got removals %v, want %d", removed, n)
	}
}

func TestEventsFromBeforeAWipeNeverReachTheNewState(t *testing.T) {
	w := newForest(t, 3)
	c := w.open(shard.Options{Shard: "a"})
	w.load(c, "Forest")
	w.write(wipe())

	check(t, c.Send(t.Context(), fell(0)))
	check(t, c.Send(t.Context(), enter()))
	check(t, c.Send(t.Context(), fell(1))) // Behind the entry, but still made in the old state.
	w.load(c, "Forest")
	check(t, c.Send(t.Context(), fell(2)))

	wantCode(t, c.Flush(t.Context()), events.StaleEpoch)
	check(t, c.Flush(t.Context()))
	w.wantRemoved(1)
}

func TestLoadingOneLevelLeavesAnotherFenced(t *testing.T) {
	w := newForest(t, 1)
	w.push("Cave", row(1))
	refusals := make(chan error, 1)
	c := w.open(shard.Options{Shard: "a", OnError: func(err error) { refusals <- err }})
	w.load(c, "Forest", "Cave")
	w.write(wipe())
	w.load(c, "Cave")

	check(t, c.Send(t.Context(), fell(0)))
	_, err := c.Write(t.Context(), in("Cave", fell(0)))
	check(t, err)
	wantCode(t, <-refusals, events.StaleEpoch)
	check(t, c.Flush(t.Context()))
	w.wantRemoved(0)
}

func TestAStaleShardMayLeaveButOnlyEnteringMovesItOn(t *testing.T) {
	w := newForest(t, 1)
	c := w.open(shard.Options{Shard: "a"})
	w.load(c, "Forest")
	w.write(wipe())
	for _, step := range []struct {
		event *events.Event
		stale bool
	}{{leave(), false}, {fell(0), true}, {wipe(), true}, {enter(), false}, {fell(0), false}} {
		if _, err := c.Write(t.Context(), step.event); step.stale {
			wantCode(t, err, events.StaleEpoch)
		} else {
			check(t, err)
		}
	}
	w.wantRemoved(1)
}

func TestAShardsOwnWipeAndLoadMoveItOn(t *testing.T) {
	w := newForest(t, 5)
	c := w.open(shard.Options{Shard: "a"})
	w.load(c, "Forest")
	for _, event := range []*events.Event{
		fell(0), wipe(), fell(1),
		{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: "one"}}}, fell(2),
		{Body: &events.Event_SlotLoaded{SlotLoaded: &events.SlotLoaded{Slot: "one"}}}, fell(3),
	} {
		check(t, c.Send(t.Context(), event))
	}
	check(t, c.Flush(t.Context()))
	w.wantRemoved(2)
}

func TestAShardThatMadeTheWorldIsFencedToo(t *testing.T) {
	w := startService(t).newWorld(t)
	c := w.open(shard.Options{Shard: "a"})
	_, err := c.Write(t.Context(), clockAt(1))
	check(t, err)
	w.write(wipe())
	_, err = c.Write(t.Context(), clockAt(2))
	wantCode(t, err, events.StaleEpoch)
}

func TestAPinnedShardWritesOnlyToItsBuild(t *testing.T) {
	w := startService(t).newWorld(t)
	oldBuild, newBuild := w.push("Forest", row(1)), w.newWorld(t).push("Forest", row(2))
	old, updated := w.open(shard.Options{Shard: "a", Design: oldBuild}), w.open(shard.Options{Shard: "b", Design: newBuild})

	check(t, updated.Start(t.Context(), nil))
	_, err := updated.Load(t.Context(), "Forest")
	wantCode(t, err, events.DesignMismatch)
	w.load(old, "Forest")

	check(t, updated.Bind(t.Context(), newBuild))
	if state := w.load(updated, "Forest"); state.Design != newBuild {
		t.Errorf("the world has design %s, want %s", state.Design, newBuild)
	}
	_, err = old.Write(t.Context(), fell(0))
	wantCode(t, err, events.DesignMismatch)

	// Were the old build unable to leave, the level would never be away.
	if receipt, err := old.Write(t.Context(), leave()); err != nil || len(receipt.Issues) > 0 {
		t.Errorf("leaving gave %v, %v", receipt, err)
	}
}

func TestADesignLargerThanAMessageIsPushedAndThePinFollows(t *testing.T) {
	const pines = 60_000
	w := startService(t).newWorld(t)
	c := w.open(shard.Options{Shard: "a", Design: w.push("Forest", row(1))})
	_, err := c.PushDesign(t.Context(), "Forest", designOf(row(pines)))
	check(t, err)
	receipt, err := c.Write(t.Context(), fell(0), fell(pines-1))
	if err != nil || len(receipt.Issues) > 0 {
		t.Errorf("Write = %v, %v", receipt, err)
	}
	w.wantRemoved(2)

	_, err = c.PushDesign(t.Context(), "Forest", designOf([]*events.Instance{{At: []float64{1, 2}}}))
	wantCode(t, err, events.Invalid)
}
