package resetareas

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ToolsReset, batch.Rule[*events.ToolsReset]{Decide: resetTools, Fold: foldToolsReset})
}

// resetTools decides a tools_reset: an entry counts only if its record is still the one that the compactor saw.
func resetTools(b *batch.Batch, e *events.ToolsReset) error {
	level := b.World.Level(b.Event.Level)
	e.Areas = slices.DeleteFunc(e.Areas, func(u *events.UndoneTool) bool { return u.Undoes == 0 || level.Area(u.Name).Seq != u.Undoes })
	e.Triggers = slices.DeleteFunc(e.Triggers, func(u *events.UndoneTool) bool { return u.Undoes == 0 || level.Trigger(u.Name).Seq != u.Undoes })
	if len(e.Areas)+len(e.Triggers) == 0 {
		return nil
	}
	return b.Keep()
}

// foldToolsReset folds a tools_reset.
func foldToolsReset(f batch.Fact, e *events.ToolsReset) error {
	for _, area := range e.Areas {
		f.World.SetArea(f.Level, area.Name, world.Area{})
	}
	for _, trigger := range e.Triggers {
		f.World.SetTrigger(f.Level, trigger.Name, world.Trigger{})
	}
	return nil
}
