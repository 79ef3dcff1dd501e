package resetareas

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// ResetTools decides a tools_reset: an entry counts only if its record is still the one that the compactor saw.
func ResetTools(b *batch.Batch, e *events.ToolsReset) error {
	level := b.World.Level(b.Event.Level)
	e.Areas = slices.DeleteFunc(e.Areas, func(u *events.UndoneTool) bool { return u.Undoes == 0 || level.Area(u.Name).Seq != u.Undoes })
	e.Triggers = slices.DeleteFunc(e.Triggers, func(u *events.UndoneTool) bool { return u.Undoes == 0 || level.Trigger(u.Name).Seq != u.Undoes })
	if len(e.Areas)+len(e.Triggers) == 0 {
		return nil
	}
	return b.Keep()
}

// ToolsReset folds a tools_reset.
func ToolsReset(w *world.World, level string, e *events.ToolsReset) {
	for _, area := range e.Areas {
		w.SetArea(level, area.Name, world.Area{})
	}
	for _, trigger := range e.Triggers {
		w.SetTrigger(level, trigger.Name, world.Trigger{})
	}
}
