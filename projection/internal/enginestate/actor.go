// Package enginestate decides and folds engine state, parameter collections and
// the game's own records (E1 to E13). The handlers' rules are in the package engine.
package enginestate

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

// shownBytes is room for what a state adds to an actor's record: its handlers' options.
const shownBytes = 1 << 10

// Report decides an event about an actor's engine state.
func Report(b *batch.Batch, name string) error {
	actor, ok, err := actors.Standing(b, name)
	if !ok || !actors.HasRoom(b, actor) {
		return err
	}
	before := actor.State().GetEngine()
	a := handlers.NewActor(actor.Described(), proto.CloneOf(before), b.World.Rules, b.Now().Play)
	if refusal := a.Decide(b.Event); refusal != nil {
		return b.Skip(refusal.Code, "%s: %s", name, refusal.Message)
	}
	if outgrows(actor, a.State.SizeVT()-before.SizeVT()) {
		return b.Skip(events.HandlerEntriesDropped, tooLarge, name, events.MaxEventBytes)
	}
	Warn(b, name+": ", a.Notes)
	return b.Keep()
}

const tooLarge = "%s: all that is kept of it would have more than %d bytes; give it fewer tags and values"

// outgrows reports whether an actor's whole record would no longer fit a page of state.
func outgrows(actor world.LiveActor, growth int) bool {
	return growth > 0 && actor.State().SizeVT()+growth > events.MaxEventBytes-shownBytes
}

// Warn gives notes as issues of an event that is stored all the same.
func Warn(b *batch.Batch, prefix string, notes handlers.Notes) {
	for _, note := range notes {
		b.Warn(note.Code, "%s%s", prefix, note.Message)
	}
}

// Reported folds the fact of a [Report].
func Reported(w *world.World, name string, fact *events.Event) error {
	return actors.Edit(w, fact.Level, name, func(state *events.ActorState, designed *events.Actor) {
		a := handlers.NewActor(designed, state.Engine, w.Rules, w.Clocks.Play)
		a.Fold(fact)
		state.Engine = a.Result()
	})
}
