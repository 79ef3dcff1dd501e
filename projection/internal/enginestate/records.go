package enginestate

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.GameRecordSet, batch.Rule[*events.GameRecord]{Decide: setRecord, Fold: foldRecord})
}

// setRecord decides a game_record_set.
func setRecord(b *batch.Batch, e *events.GameRecord) error {
	if e.Actor == "" {
		if notes := handlers.CheckWorldKey(e.Key); len(notes) > 0 {
			return b.Skip(notes[0].Code, "%s", notes[0].Message)
		}
		return keepIfWithin(b, "the world", world.SizeOfGameRecords(world.WithGameRecord(b.World.GameRecords, e)), events.MaxWorldRecordBytes)
	}
	actor, ok, err := actors.Standing(b, e.Actor)
	if !ok || !actors.HasRoom(b, actor) {
		return err
	}
	before := actor.State().GetGameRecords()
	size := world.SizeOfGameRecords(world.WithGameRecord(before, e))
	if size <= events.MaxActorRecordBytes && actors.Outgrows(actor, size-world.SizeOfGameRecords(before)) {
		return b.Skip(events.GameRecordTooLarge, actors.TooLarge, e.Actor, events.MaxEventBytes)
	}
	return keepIfWithin(b, e.Actor, size, events.MaxActorRecordBytes)
}

func keepIfWithin(b *batch.Batch, whose string, size, limit int) error {
	if size > limit {
		return b.Skip(events.GameRecordTooLarge, "the game records of %s would have %d bytes together, and the most is %d; compress them, drop some, or spread them over actors",
			whose, size, limit)
	}
	return b.Keep()
}

// foldRecord folds a game_record_set.
func foldRecord(f batch.Fact, e *events.GameRecord) error {
	if e.Actor == "" {
		f.World.GameRecords = world.WithGameRecord(f.World.GameRecords, e)
		return nil
	}
	return actors.Edit(f.World, f.Level, e.Actor, func(state *events.ActorState, _ *events.Actor) {
		state.GameRecords = world.WithGameRecord(state.GameRecords, e)
	})
}
