package replay

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// seating returns the events, each with its shard, that give target what a fork without shards leaves behind
// and the stretch relies on: who is in which level and trigger, and what holds saves up.
func seating(source, target *world.World) []*events.Event {
	var list []*events.Event
	for name, shard := range source.Shards.All() {
		if shard.Dedicated && !target.Shards.At(name).Dedicated {
			list = append(list, &events.Event{Shard: string(name), Body: &events.Event_ShardStarted{ShardStarted: &events.ShardStarted{Dedicated: true}}})
		}
	}
	for level, presence := range source.Present.All() {
		for _, shard := range presence.Shards {
			if !slices.Contains(target.Present.At(level).Shards, shard) {
				// Any other entry would begin a visit, and reset what the first visit didn't.
				entry := &events.LevelEntered{By: events.Entry_shown_again}
				list = append(list, &events.Event{Shard: shard, Level: string(level), Body: &events.Event_LevelEntered{LevelEntered: entry}})
			}
		}
	}
	for id, pawn := range source.Inside.All() {
		for _, shape := range pawn.Shapes {
			if !slices.Contains(target.Inside.At(id).Shapes, shape) {
				touch := &events.TriggerTouched{Trigger: id.Trigger, Pawn: id.Pawn, Shape: shape, Players: pawn.Players, Restoring: true}
				list = append(list, &events.Event{Shard: pawn.Shard, Level: id.Level, Player: pawn.Player, Body: &events.Event_TriggerEntered{TriggerEntered: touch}})
			}
		}
	}
	for _, block := range source.Blocks {
		list = append(list, &events.Event{Shard: block.Shard, Body: &events.Event_SaveBlocked{SaveBlocked: &events.SaveBlock{Name: block.Name}}})
	}
	for _, save := range source.Waiting() {
		if len(source.Blocks) > 0 && *target.WaitingOf(save.Kind) == nil {
			list = append(list, asRequest(&events.Event{Shard: source.Blocks[0].Shard, Level: save.Level}, save))
		}
	}
	if source.AutosaveStopped && !target.AutosaveStopped {
		list = append(list, &events.Event{Shard: ownShard, Body: &events.Event_AutosaveEnabled{AutosaveEnabled: &events.AutosaveEnabled{Enabled: new(false)}}})
	}
	return list
}
