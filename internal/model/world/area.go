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
	design, err := w.Manifest.Level(level)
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
	if design == nil || len(design.Areas) == 0 {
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
