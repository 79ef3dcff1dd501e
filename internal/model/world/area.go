package world

import (
	"cmp"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
)

// LiveArea is an area that exists now, with what play did to it.
type LiveArea struct {
	Level     string
	Described *events.Area
	Area
}

// IsOn reports whether the area has a say (A9).
func (a LiveArea) IsOn() bool { return settings.On(cmp.Or(a.Enabled, a.Described.Enabled)) }

// FindArea returns a level's area of that name. Its Described is nil if there is none.
func (w *World) FindArea(level, name string) (LiveArea, error) {
	area := LiveArea{Level: level, Area: w.Level(level).Area(name)}
	if area.Described = area.Placed; area.Placed != nil || area.Removed {
		return area, nil
	}
	design, err := w.Manifest.Level(level)
	area.Described = design.Area(name)
	return area, err
}

// AreasOf returns a level's designed and placed areas, in the order of their names.
func (w *World) AreasOf(level string) ([]LiveArea, error) {
	design, err := w.Manifest.Outline(level)
	if err != nil {
		return nil, err
	}
	var areas []LiveArea
	state := w.Level(level)
	for _, area := range state.Areas.All() {
		if area.Placed != nil {
			areas = append(areas, LiveArea{level, area.Placed, *area})
		}
	}
	if len(design.Areas) == 0 {
		return areas, nil
	}
	for _, described := range design.Areas {
		if area := state.Area(described.Name); area.Placed == nil && !area.Removed {
			areas = append(areas, LiveArea{level, described, area})
		}
	}
	slices.SortFunc(areas, func(a, b LiveArea) int { return strings.Compare(a.Described.Name, b.Described.Name) })
	return areas, nil
}

// AreasOfMap returns the areas of all the levels of a level's map, by level and name.
func (w *World) AreasOfMap(level string) ([]LiveArea, error) {
	mapName, err := w.Manifest.MapOf(level)
	if err != nil {
		return nil, err
	}
	designed, err := w.Manifest.LevelsWithAreas(mapName)
	if err != nil {
		return nil, err
	}
	played, err := w.LevelsOfMap(mapName, func(_ string, l *Level) bool { return l.Areas.Len() > 0 })
	if err != nil {
		return nil, err
	}
	hosts := slices.Concat(designed, played)
	slices.Sort(hosts)
	var areas []LiveArea
	for _, host := range slices.Compact(hosts) {
		own, err := w.AreasOf(host)
		if err != nil {
			return nil, err
		}
		areas = append(areas, own...)
	}
	return areas, nil
}

// LevelsOfMap lists those of a map's levels that have records and pass a test.
func (w *World) LevelsOfMap(mapName string, passes func(name string, level *Level) bool) ([]string, error) {
	var names []string
	for key, level := range w.Levels.All() {
		name := string(key)
		if !passes(name, level) {
			continue
		}
		of, err := w.Manifest.MapOf(name)
		if err != nil {
			return nil, err
		}
		if of == mapName {
			names = append(names, name)
		}
	}
	return names, nil
}

// AwaitsBuild reports whether a level with records will be built before anyone plays in it.
func (w *World) AwaitsBuild(name string) bool {
	return w.Levels.Has(Name(name)) && (!w.IsOccupied(name) || len(w.Level(name).Builds) > 0)
}

// LingeringIn returns the areas that a level's next build goes by as they were before another
// level's build reset them (A11). It leaves out those that play has written since.
func (w *World) LingeringIn(level string) ([]LiveArea, error) {
	var areas []LiveArea
	for id, record := range w.Level(level).Lingering.All() {
		if w.Level(id.Level).Areas.Has(Name(id.Name)) {
			continue
		}
		outline, err := w.Manifest.Outline(id.Level)
		if err != nil {
			return nil, err
		}
		if described := cmp.Or(record.Placed, outline.Area(id.Name)); described != nil {
			areas = append(areas, LiveArea{id.Level, described, *record})
		}
	}
	return areas, nil
}
