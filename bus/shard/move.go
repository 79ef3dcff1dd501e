package shard

import (
	"context"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Moved returns the event that takes an actor to a place in another level, with its children and all that is kept of
// them. It ends the tracking of the actor's components, as [Level.Destroyed] does. The game must send the event.
//
// Of shards that race to move an actor, one succeeds. So make the actor in the other level only once that level's
// watch has the actor_moved. If the receipt has an issue, the actor may still be here: see [Client.ActorState].
func (l *Level) Moved(actor, toLevel string, to []float64) *events.Event {
	delete(l.trackers, actor)
	moved := &events.ActorMoved{Actor: actor, ToLevel: toLevel, To: slices.Clone(to)}
	return &events.Event{Level: l.name, Body: &events.Event_ActorMoved{ActorMoved: moved}}
}

// actorMoved ends the tracking of an actor that leaves.
func (l *Level) actorMoved(event *events.Event) {
	actor := event.GetActorMoved().Actor
	if l.ending[actor] > 0 { // The game's destruction has come too late, and the log will never have it.
		l.endActor(event, actor)
		return
	}
	for _, t := range l.trackers[actor] {
		if event.Seq > t.restored {
			l.untrack(t)
		}
	}
}

// ActorState returns the present state of one actor of a level: its record, its components, and the areas and
// triggers that play gave it. It is for an actor that has moved in, and doesn't enter the level. The actor may have
// moved on, or be as designed. Events up to the state's seq are in it already.
func (c *Client) ActorState(ctx context.Context, level, actor string) (*events.State, error) {
	return c.State(ctx, &events.StateRequest{Level: level, Actors: []string{actor}, WithoutGameRecords: true})
}

// RestoreActor is [Level.Restore] for the components of one actor, with a state from [Client.ActorState].
func (l *Level) RestoreActor(state *events.State, actor string) {
	l.restoreActor(actor, state.Seq, l.components(state), l.listedActors(state)[actor])
}

// reloadsOn reports whether an event may outdate a state. A move's notice doesn't, if the game follows moves.
func (c *Client) reloadsOn(event *events.Event) bool {
	isFollowed := c.options.FollowMoves && event.GetRecordsDropped().GetMoved()
	return kinds.Of(event).Reloads && !isFollowed
}
