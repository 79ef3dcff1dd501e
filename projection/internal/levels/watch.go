package levels

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// NeedsWatch reports whether a fact must begin the world's [world.Watch], because the rules go by it.
func NeedsWatch(w *world.World, fact *events.Event) bool {
	if w.Watch.On {
		return false
	}
	rules := fact.GetRulesSet()
	if rules == nil {
		rules = w.Rules.Given
	}
	guarded := rules.GetMaxClockStep() > 0 || rules.GetMaxGameClockStep() > 0
	return guarded || rules.GetResetClock() == events.Clock_game_time
}

// BeginWatch folds a watches_clocks, before the world takes the time of its fact, which is now.
func BeginWatch(w *world.World, now int64) {
	since := w.Time
	if since == 0 {
		since = now
	}
	w.Watch.On = true
	w.Watch.Play = world.Pace{Moved: since}
	w.Watch.Game = world.Pace{Moved: since}
}

// Watch notes what a fact that has been folded did to the clocks, which were as before.
func Watch(w *world.World, kind *kinds.Kind, writer string, before world.Clocks) {
	if kind.SetsClocks {
		w.Watch.Play = world.Pace{Moved: w.Time}
		w.Watch.Game = world.Pace{Moved: w.Time}
		if kind.ReplacesState {
			// The runs' readings are of the play that was abandoned.
			for _, shard := range w.Watch.Runs.Keys() {
				noteReading(w, shard)
			}
		}
		return
	}
	if w.Clocks.Play != before.Play {
		w.Watch.Play.Step(w.Time, w.Clocks.Play-before.Play)
	}
	switch {
	case w.Clocks.HasGame && !before.HasGame:
		w.Watch.Game = world.Pace{Moved: w.Time}
	case w.Clocks.Game > before.Game:
		w.Watch.Game.Step(w.Time, (w.Clocks.Game-before.Game)/gameClockSpeed(w))
	}
	if w.Counts.Untimed > 0 {
		noteReading(w, world.Name(writer))
	}
}

func noteReading(w *world.World, shard world.Name) {
	run, known := w.Watch.Runs.Get(shard)
	reading := world.Clocks{Game: w.Clocks.Game, HasGame: w.Clocks.HasGame}
	if known && run.Clocks != reading {
		run.Clocks = reading
		cow.Set(&w.Watch.Runs, w.Owner, shard, run)
	}
}
