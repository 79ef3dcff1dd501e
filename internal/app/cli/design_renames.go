package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/model/design"
)

// readRenames returns those of --rename, and then those of --renames.
func (a *app) readRenames(ctx context.Context, flags *readFlags) ([]*events.Rename, error) {
	var typed, listed []*events.Rename
	for _, text := range flags.renames {
		rename, err := parseRename(text)
		if err != nil {
			return nil, err
		}
		typed = append(typed, rename)
	}
	if flags.renamesFile != "" {
		var err error
		if listed, err = read(ctx, a, input{path: flags.renamesFile}, importer.Renames); err != nil {
			return nil, err
		}
	}
	all := slices.Concat(typed, listed)
	// One file leaves the other levels' designs as they are, so their records must keep their names.
	// A class is the whole game's.
	for _, rename := range typed {
		if rename.Of != events.Renamed_level && rename.Of != events.Renamed_class {
			rename.Level = nameBefore(flags.level, all)
		}
	}
	if err := design.CheckRenames(all); err != nil {
		return nil, withoutCode(err)
	}
	return all, nil
}

func parseRename(text string) (*events.Rename, error) {
	kind, names, _ := strings.Cut(text, ":")
	from, to, _ := strings.Cut(names, "=")
	of := events.Renamed_Value(events.Renamed_Value_value[kind])
	if of == events.Renamed_unspecified || of == events.Renamed_grid || from == "" || to == "" {
		return nil, program.Usagef("--rename %q is not KIND:OLD=NEW, where KIND is "+
			"level, actor, component, mesh, class, area or trigger", text)
	}
	if strings.Contains(to, "=") {
		return nil, program.Usagef("--rename %q can be split in two ways; put it in a file for --renames", text)
	}
	return &events.Rename{Of: of, From: from, To: to}, checkNames("--rename", from, to)
}

// nameBefore is what a level was called before an update, whose renames all speak of the old names.
func nameBefore(level string, renames []*events.Rename) string {
	for _, rename := range renames {
		if rename.Of == events.Renamed_level && rename.To == level {
			return rename.From
		}
	}
	return level
}

// addRegrids has the update cut anew each map that it has a level of (U10).
func (u *update) addRegrids() error {
	names := map[string]bool{}
	hasCells := false
	for level, designed := range u.designs {
		names[cmp.Or(designed.Map, level)] = true
		hasCells = hasCells || designed.Map != "" && designed.Map != level
	}
	switch {
	case hasCells && u.level != "":
		return program.Usagef("--regrid replaces all the cells of a map; give the folder that has them")
	case !hasCells && len(u.designs) > 1:
		return program.Usagef("--regrid works within one map, and these levels name none; give theirs with --in-map")
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		u.renames = append(u.renames, &events.Rename{Of: events.Renamed_grid, From: name})
	}
	return nil
}
