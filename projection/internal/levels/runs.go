package levels

import (
	"maps"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

// On game time a removal waits for a reading, which a shard that has crashed never sends. The next one
// may come many hours later. So when a run is known to be over, its removals get the last reading that it saw (G4).

func init() {
	batch.Register(kinds.RemovalsTimed, batch.Rule[*events.RemovalsTimed]{Fold: foldTimed})
}

// TimeEndedRuns times the untimed removals of each shard, in each level for which ended says that its run is over.
// It must come before the fact that ends them, which would count as the writer's latest event.
func TimeEndedRuns(b *batch.Batch, ended func(level, shard string) bool) error {
	w := b.World
	if w.Counts.Untimed == 0 || w.Rules.ResetClock() != events.Clock_game_time {
		return nil
	}
	var facts []*events.Event
	for level := range w.Unswept.All() {
		untimed := untimedRuns(w.Level(string(level)))
		if len(untimed) == 0 {
			continue
		}
		for shard, run := range w.Watch.Runs.All() {
			if !untimed[run.Number] || !run.Clocks.HasGame || !ended(string(level), string(shard)) {
				continue
			}
			fact := kinds.RemovalsTimed.New(&events.RemovalsTimed{Shard: string(shard), RemovedAt: run.Clocks.Game})
			fact.Level = string(level)
			facts = append(facts, fact)
		}
	}
	for _, fact := range facts {
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}

func untimedRuns(level *world.Level) map[uint32]bool {
	runs := map[uint32]bool{}
	for _, table := range level.Tables.All() {
		maps.Copy(runs, table.UntimedRuns())
	}
	return runs
}

// foldTimed folds a removals_timed.
func foldTimed(f batch.Fact, e *events.RemovalsTimed) error {
	run := f.World.Watch.Runs.At(world.Name(e.Shard)).Number
	for _, id := range f.World.Level(f.Level).Tables.Keys() {
		if f.World.Level(f.Level).Tables.At(id).UntimedRuns()[run] {
			f.World.EditTable(f.Level, id, func(table *world.Table) { table.TimeRun(run, e.RemovedAt) })
		}
	}
	return nil
}
