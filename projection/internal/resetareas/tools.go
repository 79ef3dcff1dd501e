package resetareas

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ToolsReset, batch.Rule[*events.ToolsReset]{Decide: resetTools, Fold: foldToolsReset})
}

// resetTools decides a tools_reset: an entry counts only if its record is still the one that the compactor saw.
func resetTools(b *batch.Batch, e *events.ToolsReset) error {
	if e.Cause == events.Cause_expiry {
		if err := expire(b, e); err != nil {
			return err
		}
	}
	level := b.World.Level(b.Event.Level)
	e.Areas = slices.DeleteFunc(e.Areas, func(u *events.UndoneTool) bool { return u.Undoes == 0 || level.Area(u.Name).Seq != u.Undoes })
	e.Triggers = slices.DeleteFunc(e.Triggers, func(u *events.UndoneTool) bool { return u.Undoes == 0 || level.Trigger(u.Name).Seq != u.Undoes })
	if len(e.Areas)+len(e.Triggers) == 0 {
		return nil
	}
	for _, area := range e.Areas {
		// A level may have been entered and built since the compactor looked.
		area.LingersIn = slices.DeleteFunc(area.LingersIn, func(name string) bool {
			return name != decision.WholeMap && (name == b.Event.Level || !b.World.AwaitsBuild(name))
		})
	}
	return b.Keep()
}

// foldToolsReset folds a tools_reset.
func foldToolsReset(f batch.Fact, e *events.ToolsReset) error {
	for _, area := range e.Areas {
		if err := linger(f.World, f.Level, area); err != nil {
			return err
		}
		f.World.SetArea(f.Level, area.Name, world.Area{})
	}
	for _, trigger := range e.Triggers {
		f.World.SetTrigger(f.Level, trigger.Name, world.Trigger{})
	}
	return nil
}

// linger leaves an area's record with the levels whose next build is to go by it (A11).
func linger(w *world.World, host string, undone *events.UndoneTool) error {
	levels := undone.LingersIn
	if slices.Contains(levels, decision.WholeMap) {
		mapName, err := w.Manifest.MapOf(host)
		if err != nil {
			return err
		}
		// That takes in the area's own level, which a carrier may have been called home from (M4).
		levels, err = w.LevelsOfMap(mapName, func(name string, _ *world.Level) bool { return w.AwaitsBuild(name) })
		if err != nil {
			return err
		}
	}
	record := w.Level(host).Area(undone.Name)
	if record.Placed != nil && len(levels) > 0 {
		record = record.Detached()
	}
	for _, name := range levels {
		cow.Set(&w.EditLevel(name).Lingering, w.Owner, world.AreaID{Level: host, Name: undone.Name}, &record)
	}
	return nil
}
