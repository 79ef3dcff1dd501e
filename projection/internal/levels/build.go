package levels

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/cow"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// Owe begins a build of a level, for the compactor to decide.
func Owe(w *world.World, name string, build world.Build) {
	build.Reading = world.Reading{Seq: w.Seq, Clocks: w.Clocks}
	level := w.EditLevel(name)
	level.Left, level.AfterLoad, level.Builds = nil, false, append(slices.Clip(level.Builds), build)
}

// IsOldestBuild reports whether a decision is about the build that a level owes first.
func IsOldestBuild(t *turn.Turn, began uint64) bool {
	builds := t.World.Level(t.Event.Level).Builds
	return len(builds) > 0 && builds[0].Seq == began
}

// AnnounceResets decides an areas_reset: each area is announced once a build (A14).
func AnnounceResets(t *turn.Turn, e *events.AreasReset) error {
	if level := t.World.Level(t.Event.Level); level.ResetIn == e.Began {
		e.Areas = slices.DeleteFunc(e.Areas, func(area *events.AreaReset) bool {
			return level.Reset.Has(world.AreaID{Level: area.Level, Name: area.Name})
		})
	}
	if len(e.Areas) == 0 || !IsOldestBuild(t, e.Began) {
		return nil
	}
	return t.Keep()
}

// AreasReset folds an areas_reset. A mark goes with the reset that used it, unless it was set again meanwhile (A8).
func AreasReset(w *world.World, name string, e *events.AreasReset) {
	level := editResets(w, name, e.Began)
	for _, reset := range e.Areas {
		level.Reset.Set(w.Owner, world.AreaID{Level: reset.Level, Name: reset.Name}, struct{}{})
		if area := level.Area(reset.Name); reset.Level == "" && area.Mark != 0 && area.Mark == reset.Mark {
			area.Mark = 0
			w.SetArea(name, reset.Name, area)
		}
	}
}

func editResets(w *world.World, name string, began uint64) *world.Level {
	level := w.EditLevel(name)
	if level.ResetIn != began {
		level.Reset, level.ResetIn = cow.Map[world.AreaID, struct{}]{}, began
	}
	return level
}

// CloseBuild decides a level_built.
func CloseBuild(t *turn.Turn, e *events.LevelBuilt) error {
	if !IsOldestBuild(t, e.Began) {
		return nil
	}
	return t.Keep()
}

// Built folds a level_built.
func Built(w *world.World, name string, e *events.LevelBuilt) {
	level := editResets(w, name, e.Began)
	if level.Builds = level.Builds[min(1, len(level.Builds)):]; len(level.Builds) == 0 {
		level.Builds = nil
	}
}
