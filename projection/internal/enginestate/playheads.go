package enginestate

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
)

// Playheads stand still while their level is away (E9). Each level has a clock for them, and the
// invariant is that it is stopped if, and only if, the level is away and has ever had an actor's record.
//
// Any fact that could break this gets a playheads_at as it is logged, and its fold then stops and starts
// clocks to suit. The first release's facts have none, so they fold as they always did.

// stampPlayheads gives a fact its playheads_at, if it needs one.
func stampPlayheads(b *batch.Batch, fact *events.Event) error {
	w := b.World
	var needed bool
	switch body := fact.Body.(type) {
	case *events.Event_LevelLeft:
		needed = hasHadActors(w, fact.Level) && len(w.Present.At(world.Name(fact.Level)).Shards) == 1
	case *events.Event_TimelineChanged, *events.Event_SequenceChanged, *events.Event_MontageChanged,
		*events.Event_SoundChanged, *events.Event_ActorRestored:
		needed = w.IsAway(fact.Level) && w.Level(fact.Level).Clock.Stopped == nil
	case *events.Event_ShardStarted:
		stampEndOfRun(w, fact, b.Shard)
	case *events.Event_ShardEvicted:
		stampEndOfRun(w, fact, body.ShardEvicted.Shard)
	case *events.Event_DesignSet:
		needed = anyHasHadActors(w)
	case *events.Event_SlotLoaded, *events.Event_WorldRewound:
		saved, err := b.Source.StateAt(kinds.EarlierSeq(fact))
		if err != nil {
			return err
		}
		if anyHasHadActors(saved) {
			fact.PlayheadsAt = new(saved.Clocks.Play)
		}
	}
	if needed {
		fact.PlayheadsAt = new(levels.TimeOf(w, fact))
	}
	return nil
}

// stampEndOfRun goes by the world's last reading, since the fact's own is from after the run had died.
func stampEndOfRun(w *world.World, fact *events.Event, shard string) {
	if slices.ContainsFunc(w.LevelsOf(shard), func(level string) bool { return hasHadActors(w, level) }) {
		fact.PlayheadsAt = new(w.Clocks.Play)
	}
}

// hasHadActors counts records that are gone too, since a rollback can bring their playheads back.
func hasHadActors(w *world.World, level string) bool { return w.Level(level).ActorsWritten != 0 }

// anyHasHadActors counts a stopped clock too, which a fork keeps for a level whose actors were all as designed again.
func anyHasHadActors(w *world.World) bool {
	for _, level := range w.Levels.All() {
		if level.ActorsWritten != 0 || level.Clock.Stopped != nil {
			return true
		}
	}
	return false
}

// SetClocks ends the fold of a fact: it stops and starts the clocks of the levels that the fact concerns.
func SetClocks(w *world.World, fact *events.Event) {
	switch {
	case fact.GetLevelEntered() != nil:
		w.StartClock(fact.Level)
	case fact.PlayheadsAt == nil:
	case fact.ConcernsOneLevel() && fact.GetDesignSet() == nil:
		setClock(w, fact.Level, *fact.PlayheadsAt)
	default:
		for _, level := range w.Levels.Keys() {
			setClock(w, string(level), *fact.PlayheadsAt)
		}
	}
}

func setClock(w *world.World, level string, at float64) {
	switch {
	case !w.IsAway(level):
		w.StartClock(level)
	case hasHadActors(w, level):
		w.StopClock(level, at)
	}
}

// reportedAt returns the play time at which what an event reports held.
func reportedAt(b *batch.Batch) float64 {
	if b.Event.PlayTime != nil {
		return *b.Event.PlayTime
	}
	return b.World.Clocks.Play
}

// inLevelTime returns a fact as its level's records hold it. The fact itself stays as it is.
func inLevelTime(f batch.Fact) *events.Event {
	clock := f.World.Level(f.Level).Clock
	if clock == (world.LevelClock{}) || !handlers.MovesPlayhead(f.Event) {
		return f.Event
	}
	fact := proto.CloneOf(f.Event)
	handlers.Retime(fact, clock.Read)
	return fact
}
