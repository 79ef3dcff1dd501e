// Package levels decides and folds the passing of time, and the builds of levels (G3, G4, L1, L3).
package levels

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ClockAdvanced, batch.Rule[*events.ClockAdvanced]{
		Decide: batch.AsSent[*events.ClockAdvanced],
		Fold:   foldTick,
	})
	batch.Register(kinds.RegrowthChecked, batch.Rule[*events.RegrowthChecked]{
		Decide: checkRegrowth,
		Fold:   foldCheck,
	})
}

// TimeOf returns the play time at which an event happened: its own reading, unless that is too far behind to trust.
func TimeOf(w *world.World, event *events.Event) float64 {
	if event.PlayTime == nil || w.Clocks.Play-*event.PlayTime > clockSlack {
		return w.Clocks.Play
	}
	return *event.PlayTime
}

// TimeRemovals has a fact give the reset clock's reading to untimed removals, if there are any (G4).
func TimeRemovals(b *batch.Batch, fact *events.Event) {
	reading, ok := b.Now().Read(b.World.Rules.ResetClock())
	untimed := b.World.Counts.Untimed > 0
	switch {
	case ok && untimed:
		fact.TimedAt = &reading
	case !ok && (untimed || b.Event.GetRegrowthChecked() != nil):
		b.Warn(events.NoGameClock, "the reset clock is game_time, which has no reading, so nothing is timed or regrows; send clock_advanced with game_time")
	}
}

// Timed folds a fact's timed_at, for its level or, if it concerns the whole world, for all.
func Timed(w *world.World, fact *events.Event) {
	if fact.TimedAt == nil || w.Counts.Untimed == 0 {
		return
	}
	levels := []world.Name{world.Name(fact.Level)}
	if !fact.ConcernsOneLevel() {
		levels = w.Unswept.Keys()
	}
	for _, level := range levels {
		for _, id := range w.Level(string(level)).Tables.Keys() {
			if w.Level(string(level)).Tables.At(id).Counts().Untimed > 0 {
				w.EditTable(string(level), id, func(table *world.Table) { table.TimeRemovals(*fact.TimedAt) })
			}
		}
	}
}

func foldTick(f batch.Fact, _ *events.ClockAdvanced) error {
	f.World.Readings.Tick = world.Reading{Seq: f.World.Seq, Clocks: f.World.Clocks}
	return nil
}

func checkRegrowth(b *batch.Batch, _ *events.RegrowthChecked) error {
	TimeRemovals(b, b.Event)
	return b.Keep()
}

func foldCheck(f batch.Fact, _ *events.RegrowthChecked) error {
	reading := world.Reading{Seq: f.World.Seq, Clocks: f.World.Clocks}
	f.World.Readings = world.Readings{Tick: reading, Check: reading}
	return nil
}

// TimeRestored has an event that brings back an earlier state time that one's
// untimed removals, since only on game_time does any stay untimed (G3, G10).
func TimeRestored(b *batch.Batch, earlier *world.World) {
	clock := b.World.Rules.ResetClock()
	if earlier.Counts.Untimed > 0 && clock == events.Clock_play_time {
		b.Event.TimedAt = new(earlier.Clocks.Play)
	}
	if earlier.Counts.Untimed > 0 && clock == events.Clock_real_time {
		b.Event.TimedAt = new(b.RealTime())
	}
}
