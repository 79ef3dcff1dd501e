package search

import (
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// areasNamed returns the areas that have a name today or, failing that, had it before a rename.
func areasNamed(w *world.World, name string, within []string) ([]namedArea, error) {
	levels, err := levelsByMap(w, within)
	if err != nil {
		return nil, err
	}
	for i := len(w.Updates); i >= 0; i-- {
		today := records.NameAfter(w.Updates[i:], events.Renamed_area, name)
		if today == name && i < len(w.Updates) {
			continue
		}
		found, err := findAreas(w, today, levels)
		if len(found) > 0 || err != nil {
			return found, err
		}
	}
	return nil, noSuch("area", name, areaNames(w, levels), "check its name, or give its shape")
}

// noSuch refuses a name in a filter. The remedy is for when none of the known names is near it.
func noSuch(noun, name string, known []string, remedy string) error {
	if nearest := nearestNames(name, known); len(nearest) > 0 {
		remedy = "did you mean " + strings.Join(nearest, " or ") + "?"
	}
	return events.Errorf(events.NotFound, "filter: there is no %s %q now; %s", noun, name, remedy)
}

// levelsByMap returns the levels of each map that has one of some levels, or of every map if none is given.
func levelsByMap(w *world.World, within []string) (map[string]map[string]bool, error) {
	wanted := setOf(within)
	for _, level := range within {
		if w.Manifest.Has(level) {
			continue
		}
		wanted[records.NameAfter(w.Updates, events.Renamed_level, level)] = true
	}
	all := slices.AppendSeq(slices.Clone(w.Manifest.Levels()), maps.Keys(wanted))
	for level := range w.Levels.All() {
		all = append(all, string(level))
	}
	byMap, wantedMaps := map[string]map[string]bool{}, map[string]bool{}
	for _, level := range all {
		mapName, err := w.Manifest.MapOf(level)
		if err != nil {
			return nil, err
		}
		if byMap[mapName] == nil {
			byMap[mapName] = map[string]bool{}
		}
		byMap[mapName][level] = true
		wantedMaps[mapName] = wantedMaps[mapName] || len(within) == 0 || wanted[level]
	}
	maps.DeleteFunc(byMap, func(mapName string, _ map[string]bool) bool { return !wantedMaps[mapName] })
	return byMap, nil
}

func findAreas(w *world.World, name string, byMap map[string]map[string]bool) ([]namedArea, error) {
	var found []namedArea
	for _, levels := range byMap {
		for level := range levels {
			area, err := w.FindArea(level, name)
			if err != nil {
				return nil, err
			}
			if area.Described != nil {
				found = append(found, namedArea{levels, design.RegionOf(area.Described.Shapes)})
			}
		}
	}
	return found, nil
}

func areaNames(w *world.World, byMap map[string]map[string]bool) []string {
	var known nameList
	for _, levels := range byMap {
		for level := range levels {
			for name, area := range w.Level(level).Areas.All() {
				if area.Placed != nil {
					known.add(string(name))
				}
			}
			outline, _ := w.Manifest.Outline(level) // It has just been read, for the level's map.
			for _, area := range outline.Areas {
				known.add(area.Name)
			}
		}
	}
	return known.all()
}
