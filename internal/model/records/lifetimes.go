package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// renew gives what a rollback's fact brings back its whole time again. With the time that it had then, it might
// expire at once, although its owner has renewed it since (X8).
func (r *Rollback) renew(fact *events.Event) {
	if state := fact.GetActorRestored().GetState(); state.GetExpiresAfter() > 0 {
		state.ExpiresAt = r.ExpiresAt(state.ExpiresAfter)
	}
	if fact.GetAreaPlaced().GetExpiresAfter() > 0 {
		area := proto.CloneOf(fact.GetAreaPlaced()) // An earlier state shares it.
		area.ExpiresAt = r.ExpiresAt(area.ExpiresAfter)
		kinds.AreaPlaced.In(fact, area)
	}
}

// withoutExpiry returns an actor's record less the one part that a rollback doesn't put back.
func withoutExpiry(record *world.Actor) *world.Actor {
	if record.State.ExpiresAt == nil {
		return record
	}
	copied := record.Clone()
	copied.State.ExpiresAt = nil
	return copied
}
