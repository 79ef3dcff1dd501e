// Package resetareas decides and folds what play does to reset areas: placing,
// switching, marking and removing them. What they reset is the compactor's affair.
package resetareas

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/settings"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// Place decides an area_placed (A1).
func Place(t *turn.Turn, e *events.Area) error {
	WarnOfShapes(t, "area "+e.Name, e.Shapes)
	if e.Resets == events.Resets_after_game_time && !t.Now().HasGame && t.World.Rules.ClockOf(e) == events.Clock_game_time {
		t.Warn(events.NoGameClock, "area %s counts game_time, which has no reading yet; send clock_advanced with game_time", e.Name)
	}
	return t.Keep()
}

// WarnOfShapes gives the issues of shapes placed in play.
func WarnOfShapes(t *turn.Turn, owner string, shapes []*events.Shape) {
	switch {
	case len(shapes) == 0:
		t.Warn(events.SpawnedVolume, "%s has no shape, so nothing is ever inside it; give it a box, sphere or capsule", owner)
	case slices.ContainsFunc(shapes, func(shape *events.Shape) bool { return shape.GetOther() != nil }):
		t.Warn(events.SpawnedShape, "%s has a shape that counts as its bounding box; use a box, sphere, capsule or hull to be exact", owner)
	}
}

// Placed folds an area_placed.
func Placed(w *world.World, level string, e *events.Area) {
	w.SetArea(level, e.Name, world.Area{Placed: e, Since: w.Seq})
}

// KeepIfExists decides an event about one area.
func KeepIfExists(t *turn.Turn, name string) error {
	area, err := t.World.FindArea(t.Event.Level, name)
	if err != nil {
		return err
	}
	if area.Described == nil {
		return t.Skip(events.AreaNotFound, "%s has no area %q; check the name and the level, or place it first", t.Event.Level, name)
	}
	return t.Keep()
}

// Enabled folds an area_enabled (A9).
func Enabled(w *world.World, level string, e *events.AreaEnabled) error {
	area, err := w.FindArea(level, e.Name)
	if area.Described == nil || area.IsOn() == e.GetEnabled() {
		return err
	}
	if area.Enabled, area.Since = e.Enabled, w.Seq; e.GetEnabled() == settings.On(area.Described.Enabled) {
		area.Enabled = nil
	}
	w.SetArea(level, e.Name, area.Area)
	return nil
}

// Mark decides an area_marked (A8).
func Mark(t *turn.Turn, e *events.AreaMarked) error {
	if !e.All {
		return KeepIfExists(t, e.Name)
	}
	areas, err := t.World.AreasOf(t.Event.Level)
	if err != nil {
		return err
	}
	if len(areas) == 0 {
		return t.Skip(events.AreaNotFound, "%s has no areas to mark; check the level", t.Event.Level)
	}
	for _, area := range areas {
		fact := t.Derive()
		fact.Level, fact.Body = area.Level, &events.Event_AreaMarked{AreaMarked: &events.AreaMarked{Name: area.Described.Name}}
		if err := t.Log(fact); err != nil {
			return err
		}
	}
	return nil
}

// Marked folds an area_marked.
func Marked(w *world.World, level string, e *events.AreaMarked) {
	area := w.Level(level).Area(e.Name)
	area.Mark = w.Seq
	w.SetArea(level, e.Name, area)
}

// Removed folds an area_removed.
func Removed(w *world.World, level string, e *events.AreaRemoved) error {
	designed, err := w.Manifest.Level(level)
	w.SetArea(level, e.Name, world.Area{Removed: designed.Area(e.Name) != nil})
	return err
}
