// Package enginestate decides and folds engine state, parameter collections and
// the game's own records (E1 to E14). The handlers' rules are in the package handlers.
package enginestate

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

// Each handler registers its event with the package handlers, and all of them share one rule here.
func init() {
	for _, kind := range handlers.Events() {
		batch.Register(kind.Whole(), batch.Rule[*events.Event]{Decide: decideReport, Fold: foldReport})
	}
}

// decideReport decides an event about an actor's engine state.
func decideReport(b *batch.Batch, event *events.Event) error {
	name := handlers.ActorOf(event)
	actor, ok, err := actors.Standing(b, name)
	if !ok || !actors.HasRoom(b, actor) {
		return err
	}
	before := actor.State().GetEngine()
	playTime := reportedAt(b)
	levelTime := b.World.Level(event.Level).Clock.Read(playTime)
	a := handlers.NewActor(actor.Described(), proto.CloneOf(before), b.World.Rules, levelTime)
	if refusal := a.Decide(event); refusal != nil {
		return b.Skip(refusal.Code, "%s: %s", name, refusal.Message)
	}
	if actors.Outgrows(actor, a.State.SizeVT()-before.SizeVT()) {
		return b.Skip(events.HandlerEntriesDropped, actors.TooLarge, name, events.MaxEventBytes)
	}
	handlers.Retime(event, func(asOf float64) float64 { return playTime + (asOf - levelTime) })
	Warn(b, name+": ", a.Notes)
	return b.Keep()
}

// Warn gives notes as issues of an event that is stored all the same.
func Warn(b *batch.Batch, prefix string, notes handlers.Notes) {
	for _, note := range notes {
		b.Warn(note.Code, "%s%s", prefix, note.Message)
	}
}

// foldReport folds the fact of such an event.
func foldReport(f batch.Fact, fact *events.Event) error {
	return actors.Edit(f.World, f.Level, handlers.ActorOf(fact), func(state *events.ActorState, designed *events.Actor) {
		a := handlers.NewActor(designed, state.Engine, f.World.Rules, f.World.LevelTime(f.Level))
		a.Fold(inLevelTime(f))
		state.Engine = a.Result()
	})
}
