package shard

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// RenewActor returns the event that starts a spawned actor's expires_after again. The game must send it.
// If the actor has expired by then, the event gets ActorNotFound, and the watch has had the actors_reset.
func (l *Level) RenewActor(actor string) *events.Event {
	event := kinds.ActorRenewed.New(&events.ActorRenewed{Actor: actor})
	event.Level = l.name
	return event
}

// RenewArea is [Level.RenewActor] for an area placed in play, whose end is a tools_reset.
func (l *Level) RenewArea(name string) *events.Event {
	event := kinds.AreaRenewed.New(&events.AreaRenewed{Name: name})
	event.Level = l.name
	return event
}
