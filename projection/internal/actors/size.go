package actors

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// shownBytes is room for what a state adds to an actor's record: its handlers' options.
const shownBytes = 1 << 10

// TooLarge is the message for an event that [Outgrows] refuses. It takes the actor's name and the limit.
const TooLarge = "%s: all that is kept of it would have more than %d bytes; " +
	"give it fewer tags and values, narrow its handlers, or split the actor"

// Outgrows reports whether an actor's whole record would no longer fit a page of state.
func Outgrows(actor world.LiveActor, growth int) bool {
	return growth > 0 && actor.State().SizeVT()+growth > events.MaxEventBytes-shownBytes
}

// hasRoomForValues reports whether a change's named values fit beside the actor's
// engine state, and gives the issue if not.
func hasRoomForValues(b *batch.Batch, actor world.LiveActor, change world.Values) bool {
	if len(change) == 0 || actor.State().GetEngine() == nil {
		return true
	}
	before := &events.ActorState{Values: actor.State().Values}
	after := &events.ActorState{Values: world.Values(before.Values).With(change)}
	if Outgrows(actor, after.SizeVT()-before.SizeVT()) {
		_ = b.Skip(events.TooManyValues, TooLarge, actor.Name, events.MaxEventBytes)
		return false
	}
	return true
}
