// Package mends decides and folds support's changes to single records, in the present and in slots (V6 to V8).
package mends

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ValuesMended, batch.Rule[*events.ValuesMended]{
		Decide: mendValues,
		Fold:   batch.OnlyHistory[*events.ValuesMended],
	})
}

// mendValues decides a values_mended. The change itself is a fact of play, which every watcher knows how to follow.
func mendValues(b *batch.Batch, e *events.ValuesMended) error {
	change := changeOf(b.Event.Level, e.Actor, e.OfPlayer, e.Values, e.Expect)
	ok, err := admits(b, b.World, change)
	if !ok {
		return err
	}
	now, err := b.World.ValuesOf(b.Event.Level, e.Actor, e.OfPlayer)
	if err != nil {
		return err
	}
	e.Expect = nil
	e.Before = earlierValues(now, e.Values)
	e.At = change.GetActorChanged().GetAt()
	if err := b.Keep(); err != nil {
		return err
	}
	return b.Log(change)
}

// changeOf returns the event by which play would set the values of a player or, without one, of an actor.
func changeOf(level, actor, player string, values, expect world.Values) *events.Event {
	if player != "" {
		body := &events.PlayerChanged{Values: values, Expect: expect, Mended: true}
		return kinds.PlayerChanged.In(&events.Event{Player: player}, body)
	}
	body := &events.ActorChanged{Actor: actor, Values: values, Expect: expect, Mended: true}
	return kinds.ActorChanged.In(&events.Event{Level: level}, body)
}

// admits has play's own rule judge a change to some state, so that a mend meets the same limits.
// It completes the change and gives its issues, but logs nothing.
func admits(b *batch.Batch, w *world.World, change *events.Event) (bool, error) {
	admitted := false
	trial := *b
	trial.World = w
	trial.Event = change
	trial.Log = func(*events.Event) error {
		admitted = true
		return nil
	}
	err := batch.RuleOf(kinds.Of(change)).Decide(&trial, change)
	return admitted && err == nil, err
}

// earlierValues returns what a thing has under the names that a mend changes, with null for none.
func earlierValues(now, changes world.Values) world.Values {
	before := world.Values{}
	for name := range changes {
		before[name] = now[name]
		if now[name] == nil {
			before[name] = structpb.NewNullValue()
		}
	}
	return before
}
