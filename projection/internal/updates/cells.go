package updates

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// formerCells lists the cells that an update replaces, and which so lose their designs although it merges. Left in
// their map, their areas would go on acting on it.
func formerCells(old, given *design.Manifest, renames []*events.Rename) ([]string, error) {
	cells, err := regriddedCells(old, given, renames)
	if err != nil {
		return nil, err
	}
	for _, rename := range renames {
		if rename.Of != events.Renamed_level || !given.Has(rename.To) {
			continue
		}
		mapName, err := old.MapOf(rename.From)
		if err != nil {
			return nil, err
		}
		if mapName != rename.From {
			cells = append(cells, rename.From)
		}
	}
	slices.Sort(cells)
	return slices.DeleteFunc(slices.Compact(cells), given.Has), nil
}

// regriddedCells lists all those of each map that a regrid has any cell of (U10).
func regriddedCells(old, given *design.Manifest, renames []*events.Rename) ([]string, error) {
	regridded := world.Update{Renames: renames}.Regridded()
	if len(regridded) == 0 {
		return nil, nil
	}
	had, err := old.LevelsByMap()
	if err != nil {
		return nil, err
	}
	listed, err := given.LevelsByMap()
	if err != nil {
		return nil, err
	}
	var cells []string
	for oldName, levels := range had {
		name := records.LevelAfter(renames, oldName)
		listsCells := slices.ContainsFunc(listed[name], func(level string) bool { return level != name })
		if listsCells && slices.Contains(regridded, name) {
			cells = append(cells, slices.DeleteFunc(levels, func(level string) bool { return level == oldName })...)
		}
	}
	return cells, nil
}
