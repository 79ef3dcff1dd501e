package enginestate

import (
	"slices"
	"strings"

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
		return keepIfWithin(b, "the world", sizeOf(with(b.World.GameRecords, e)), events.MaxWorldRecordBytes)
	}
	actor, ok, err := actors.Standing(b, e.Actor)
	if !ok || !actors.HasRoom(b, actor) {
		return err
	}
	before := actor.State().GetGameRecords()
	size := sizeOf(with(before, e))
	if size <= events.MaxActorRecordBytes && outgrows(actor, size-sizeOf(before)) {
		return b.Skip(events.GameRecordTooLarge, tooLarge, e.Actor, events.MaxEventBytes)
	}
	return keepIfWithin(b, e.Actor, size, events.MaxActorRecordBytes)
}

// FitsWorld reports whether the world's game records are within their limit once one is set.
func FitsWorld(w *world.World, e *events.GameRecord) bool {
	return sizeOf(with(w.GameRecords, e)) <= events.MaxWorldRecordBytes
}

func keepIfWithin(b *batch.Batch, whose string, size, limit int) error {
	if size > limit {
		return b.Skip(events.GameRecordTooLarge, "the game records of %s would have %d bytes together, and the most is %d; compress them, drop some, or spread them over actors",
			whose, size, limit)
	}
	return b.Keep()
}

func sizeOf(records []*events.GameRecord) int {
	return (&events.ActorState{GameRecords: records}).SizeVT()
}

// with returns a new list, in the order of its keys.
func with(records []*events.GameRecord, e *events.GameRecord) []*events.GameRecord {
	i, found := slices.BinarySearchFunc(records, e.Key, func(r *events.GameRecord, key string) int { return strings.Compare(r.Key, key) })
	rest := records[i:]
	if found {
		rest = rest[1:]
	}
	if e.Drop {
		return slices.Concat(records[:i], rest)
	}
	return slices.Concat(records[:i], []*events.GameRecord{{Key: e.Key, Data: e.Data}}, rest)
}

// foldRecord folds a game_record_set.
func foldRecord(f batch.Fact, e *events.GameRecord) error {
	if e.Actor == "" {
		f.World.GameRecords = with(f.World.GameRecords, e)
		return nil
	}
	return actors.Edit(f.World, f.Level, e.Actor, func(state *events.ActorState, _ *events.Actor) { state.GameRecords = with(state.GameRecords, e) })
}
