package recent

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/streaming"
)

// Route is all that decides which readers get a fact.
type Route struct {
	// Level is the fact's own, and ToLevel one that it takes something to.
	Level, ToLevel string
	// OfWorld is set if it concerns every level.
	OfWorld bool
	// OfPlayer is set if it is about a player's record, which never rides along with a level (W4).
	OfPlayer bool
	// MovesShards is set if it may change which levels a shard is in.
	MovesShards bool
}

// RouteOf returns a fact's route, which doesn't point into the fact.
func RouteOf(fact *events.Event) Route {
	return Route{
		Level:       fact.Level,
		ToLevel:     kinds.ToLevel(fact),
		OfWorld:     !fact.ConcernsOneLevel(),
		OfPlayer:    fact.GetPlayerChanged() != nil || fact.GetValuesMended().GetOfPlayer() != "",
		MovesShards: streaming.MovesAny(fact),
	}
}
