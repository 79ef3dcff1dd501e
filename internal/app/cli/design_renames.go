package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/base/program"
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
	for _, rename := range typed {
		if rename.Of != events.Renamed_level {
			rename.Level = nameBefore(flags.level, all)
		}
	}
	return all, nil
}

func parseRename(text string) (*events.Rename, error) {
	kind, names, _ := strings.Cut(text, ":")
	from, to, _ := strings.Cut(names, "=")
	of := events.Renamed_Value(events.Renamed_Value_value[kind])
	if of == events.Renamed_unspecified || from == "" || to == "" {
		return nil, program.Usagef("--rename %q is not KIND:OLD=NEW, where KIND is level, actor, component or mesh", text)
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
