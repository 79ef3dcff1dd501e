// Package levels decides and folds the passing of time, and shards' coming and going (G3, G4, L1 to L4).
package levels

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// clockSlack is how many seconds a shard's play time may lag without a warning.
const clockSlack = 60

// AdmitsReading reports whether an event's play time may be taken, and gives the issue if there is one (G3).
func AdmitsReading(b *batch.Batch) bool {
	own, tick := b.Event.PlayTime, b.Event.GetClockAdvanced()
	if own == nil && (tick == nil || tick.PlayTime == nil) {
		return true
	}
	reading, now := max(b.Event.GetPlayTime(), tick.GetPlayTime()), b.World.Clocks.Play
	if step := b.World.Rules.Given.GetMaxClockStep(); step > 0 && reading-now > step {
		_ = b.Skip(events.ClockJump, "play time would jump from %g to %g, more than max_clock_step (%g); check the shard's clock, or raise the step",
			now, reading, step)
		return false
	}
	if now-reading > clockSlack {
		b.Warn(events.ClockBehind, "the reading %g is behind the world's play time of %g, which stays; start the shard's clock from the loaded play_time",
			reading, now)
	}
	return true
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

// Timed folds an event's timed_at, for one level or, if that is "", for all.
func Timed(w *world.World, only string, reading float64) {
	levels := []world.Name{world.Name(only)}
	if only == "" {
		levels = w.Unswept.Keys()
	}
	for _, level := range levels {
		for _, id := range w.Level(string(level)).Tables.Keys() {
			if w.Level(string(level)).Tables.At(id).Counts().Untimed > 0 {
				w.EditTable(string(level), id, func(table *world.Table) { table.TimeRemovals(reading) })
			}
		}
	}
}

// Ticked folds a clock_advanced or, if check is set, a regrowth_checked.
func Ticked(w *world.World, check bool) {
	w.Readings.Tick = world.Reading{Seq: w.Seq, Clocks: w.Clocks}
	if check {
		w.Readings.Check = w.Readings.Tick
	}
}

// SetRules decides a rules_set.
func SetRules(b *batch.Batch, e *events.Rules) error {
	clock := settings.NewRules(e).ResetClock()
	if clock != b.World.Rules.ResetClock() && (b.World.Rules.Given != nil || b.World.Counts.Entries > 0) {
		b.Warn(events.ClockChanged, "reset_clock is now %s, and the times of earlier removals are read on it; switch back if that was not meant", clock)
	}
	if clock == events.Clock_play_time && b.World.Counts.Untimed > 0 {
		b.Event.TimedAt = new(b.Now().Play)
	}
	return b.Keep()
}

// TimeRestored has an event that brings back an earlier state time that one's
// untimed removals, since on play_time none stays untimed (G3, G10).
func TimeRestored(b *batch.Batch, earlier *world.World) {
	if earlier.Counts.Untimed > 0 && b.World.Rules.ResetClock() == events.Clock_play_time {
		b.Event.TimedAt = new(earlier.Clocks.Play)
	}
}
