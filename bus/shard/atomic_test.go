package shard_test

import (
	"errors"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func earn(player string, wood float64) *events.Event {
	change := &events.PlayerChanged{Add: map[string]float64{"wood": wood}}
	return &events.Event{Player: player, Body: &events.Event_PlayerChanged{PlayerChanged: change}}
}

func TestAnAtomicCallStandsAndFallsAlone(t *testing.T) {
	w := newForest(t, 3)
	c := w.open(shard.Options{Shard: "a"})
	w.stop() // The calls gather, as they would share a batch.
	check(t, c.Send(t.Context(), fell(0)))
	late, err := c.SubmitAtomic(t.Context(), earn("bob", 3), fell(0))
	check(t, err)
	timely, err := c.SubmitAtomic(t.Context(), earn("ann", 3), fell(1))
	check(t, err)
	plain, err := c.Submit(t.Context(), fell(0), earn("ann", 1))
	check(t, err)
	w.start()

	_, err = late.Wait(t.Context())
	refusal, _ := errors.AsType[*events.Error](err)
	if refusal.GetCode() != events.Conflict || refusal.GetIndex() != 1 || refusal.GetIssue().GetCode() != events.AlreadyRemoved {
		t.Errorf("the late call got %v, want a Conflict at 1 for AlreadyRemoved", refusal)
	}
	for _, pending := range []shard.Pending{timely, plain} {
		_, err = pending.Wait(t.Context())
		check(t, err)
	}
	state, err := c.State(t.Context(), &events.StateRequest{Players: []string{"ann", "bob"}})
	check(t, err)
	ann, bob := state.Players[0].Values["wood"].GetNumberValue(), state.Players[1].Values
	if ann != 4 || len(bob) != 0 || len(state.Levels) != 0 {
		t.Errorf("the state is %v, want just 4 wood for ann", state)
	}
}

func TestALevelsWatcherHearsNothingOfPlayers(t *testing.T) {
	w := newForest(t, 3)
	c := w.open(shard.Options{Shard: "a"})
	state, err := c.Load(t.Context(), "Forest")
	check(t, err)
	w.write(earn("ann", 3), fell(1))
	for event, err := range c.Watch(t.Context(), state) {
		check(t, err)
		if event.GetInstanceRemoved() == nil {
			t.Errorf("the watcher heard %v first", event)
		}
		break
	}
}

func TestACallThatIsLeftInAnOutboxIsStillAtomic(t *testing.T) {
	w := newForest(t, 3)
	options := shard.Options{URL: w.url, World: w.name, Shard: "a", Outbox: t.TempDir()}
	c, err := shard.Open(t.Context(), options)
	check(t, err)
	w.stop()
	check(t, c.Send(t.Context(), fell(0)))
	_, err = c.SubmitAtomic(t.Context(), earn("bob", 3), fell(0))
	check(t, err)
	if c.Close(ended(t)) == nil {
		t.Fatal("the client closed as if all had been stored")
	}
	w.start()

	c = w.open(options)
	wantCode(t, c.Flush(t.Context()), events.Conflict)
	state, err := c.State(t.Context(), &events.StateRequest{WithAllPlayers: true})
	check(t, err)
	if len(state.Players) != 0 {
		t.Errorf("half of the call was stored: %v", state.Players)
	}
}
