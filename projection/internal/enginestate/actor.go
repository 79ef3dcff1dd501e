// Package enginestate decides and folds engine state, parameter collections and
// the game's own records (E1 to E13). The handlers' rules are in the package engine.
package enginestate

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/engine"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/turn"
)

// shownBytes is room for what a state adds to an actor's record: its handlers' options.
const shownBytes = 1 << 10

// Report decides an event about an actor's engine state.
func Report(t *turn.Turn, name string) error {
	actor, ok, err := actors.Standing(t, name)
	if !ok || !actors.HasRoom(t, actor) {
		return err
	}
	before := actor.State().GetEngine()
	a := engine.NewActor(actor.Described(), proto.CloneOf(before), t.World.Rules, t.Now().Play)
	if refusal := a.Decide(t.Event); refusal != nil {
		return t.Skip(refusal.Code, "%s: %s", name, refusal.Message)
	}
	if outgrows(actor, a.State.SizeVT()-before.SizeVT()) {
		return t.Skip(events.HandlerEntriesDropped, tooLarge, name, events.MaxEventBytes)
	}
	Warn(t, name+": ", a.Notes)
	return t.Keep()
}

const tooLarge = "%s: all that is kept of it would have more than %d bytes; give it fewer tags and values"

// outgrows reports whether an actor's whole record would no longer fit a page of state.
func outgrows(actor world.LiveActor, growth int) bool {
	return growth > 0 && actor.State().SizeVT()+growth > events.MaxEventBytes-shownBytes
}

// Warn gives notes as issues of an event that is stored all the same.
func Warn(t *turn.Turn, prefix string, notes engine.Notes) {
	for _, note := range notes {
		t.Warn(note.Code, "%s%s", prefix, note.Message)
	}
}

// Reported folds the fact of a [Report].
func Reported(w *world.World, name string, fact *events.Event) error {
	return actors.Edit(w, fact.Level, name, func(state *events.ActorState, designed *events.Actor) {
		a := engine.NewActor(designed, state.Engine, w.Rules, w.Clocks.Play)
		a.Fold(fact)
		state.Engine = a.Result()
	})
}
