package levels

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// A trigger's record names the visit in which it fired by the level's latest build. But a level is
// also built in mid-visit: when it is shown again, and after a crash. Such an entry therefore
// carries the firings over to its own build (T5).

// GoesOnWithFirings reports whether an entry builds a level in the middle of a visit in which triggers have fired.
func GoesOnWithFirings(w *world.World, name string, by events.Entry_Value) bool {
	level := w.Level(name)
	if w.IsOccupied(name) || level.AfterLoad != 0 {
		return false
	}
	crashed := w.IsAway(name) && level.Left == nil
	if !crashed && by != events.Entry_shown_again {
		return false
	}
	return len(firedIn(level, level.LastBuild)) > 0
}

// KeepFirings has the triggers that fired since a level's previous build count as fired since its latest.
func KeepFirings(w *world.World, name string, previous uint64) {
	for _, trigger := range firedIn(w.Level(name), previous) {
		record := w.Level(name).Trigger(trigger)
		record.Visit = w.Level(name).LastBuild
		w.SetTrigger(name, trigger, record)
	}
}

func firedIn(level *world.Level, visit uint64) []string {
	var names []string
	for name, record := range level.Triggers.All() {
		if record.Fired && record.Visit == visit {
			names = append(names, string(name))
		}
	}
	return names
}
