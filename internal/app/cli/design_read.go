package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/app/cli/importer/table"
	"github.com/coppice/coppice/internal/base/program"
)

// mostListed is how many files a complaint about a folder names.
const mostListed = 20

// update is everything that a push has read and checked, before any of it is sent.
type update struct {
	designs map[string]*events.Design
	renames []*events.Rename
	// level is the one level that a file is for; it is empty for a folder.
	level string
}

// readFlags say how to read an update.
type readFlags struct {
	level, prefix    string
	columns          []string
	mesh, decimal    string
	unit, up, handed string
	renames          []string
	renamesFile      string
	inMap            string
	narrow           narrowFlags
	// set tells which flags were given.
	set *pflag.FlagSet
}

func (f *readFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.level, "level", "", "the `LEVEL` that the file is the design of")
	flags.StringVar(&f.prefix, "prefix", "", "`TEXT` to put before the names of a folder's levels, such as /Game/Maps/")
	flags.StringSliceVar(&f.columns, "map", nil, "which of a table's columns is what, as `x=COLUMN,...`")
	flags.StringVar(&f.mesh, "mesh", "", "the `MESH` of rows that name none, and of a scene's meshes without a name")
	flags.StringVar(&f.decimal, "decimal", "", "a table's decimal `MARK`, where it can't be told: point or comma")
	flags.StringVar(&f.unit, "unit", "cm", "the `UNIT` of places: mm, cm, m, km, in or ft")
	flags.StringVar(&f.up, "up", "z", "the `AXIS` that points up: z or y")
	flags.StringVar(&f.handed, "handed", "", "the `HAND` of the axes: left or right (default left with z up, right with y up)")
	flags.StringVar(&f.inMap, "in-map", "", "the `MAP` that the levels are streamed parts of")
	f.narrow.addTo(flags)
	f.set = flags
}

func (f *readFlags) addRenamesTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.renames, "rename", nil, "let records follow a level, actor, component, mesh, class, area or trigger, as `KIND:OLD=NEW` (repeatable)")
	flags.StringVar(&f.renamesFile, "renames", "", "a YAML or JSON `FILE` with a list of renames")
}

func (f *readFlags) options() (importer.Options, error) {
	columns, columnsErr := table.ParseColumns(f.columns)
	decimal, decimalErr := table.ParseDecimal(f.decimal)
	unit, unitErr := space.ParseUnit(f.unit)
	axes, axesErr := space.ParseAxes(f.up, f.handed)
	filter, filterErr := f.narrow.filter()
	if err := cmp.Or(columnsErr, decimalErr, unitErr, axesErr, filterErr); err != nil {
		return importer.Options{}, program.Usagef("%w", err)
	}
	options := importer.Options{
		Columns: columns,
		Decimal: decimal,
		Mesh:    f.mesh,
		Frame:   space.Frame{Unit: unit, Axes: axes},
		Filter:  filter,
		Map:     f.inMap,
	}
	return options, cmp.Or(checkOptionalName("--mesh", f.mesh), checkOptionalName("--in-map", f.inMap))
}

func checkOptionalName(flag, name string) error {
	if name == "" {
		return nil
	}
	return checkNames(flag, name)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && path != standardInput
}

// readUpdate reads a file or a folder, and the renames. It needs no service.
func (a *app) readUpdate(ctx context.Context, path string, flags *readFlags) (*update, error) {
	options, err := flags.options()
	if err != nil {
		return nil, err
	}
	u := &update{level: flags.level}
	if u.renames, err = a.readRenames(ctx, flags); err != nil {
		return nil, err
	}
	files, err := a.levelFiles(path, flags)
	if err != nil {
		return nil, err
	}
	u.designs, err = a.readDesigns(ctx, files, flags, options, func(string, *events.Design) {})
	if err != nil {
		return nil, err
	}
	a.warnOfRounding(u.designs)
	return u, nil
}

func (a *app) levelFiles(path string, flags *readFlags) ([]importer.LevelFile, error) {
	if _, err := os.Stat(path); err != nil && path != standardInput {
		return nil, err
	}
	switch folder := isFolder(path); {
	case folder && flags.level != "":
		return nil, program.Usagef("--level is for one file; a folder's levels are named after their files")
	case !folder && flags.level == "":
		return nil, program.Usagef("give --level, to say which level the file is the design of")
	case !folder:
		return []importer.LevelFile{{Level: flags.level, Path: path, Size: input{path: path}.size()}}, checkNames("--level", flags.level)
	}

	files, passedOver, err := importer.ListFolder(path)
	if err != nil {
		return nil, err
	}
	a.warnOfPassedOver(passedOver)
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no %s file", path, importer.Extensions)
	}
	for i, file := range files {
		files[i].Level = flags.prefix + file.Level
		if err := events.CheckName("the level's name", files[i].Level); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, withoutCode(err))
		}
	}
	return files, nil
}

// warnOfPassedOver gives each reason once, with the first path that it is true of.
func (a *app) warnOfPassedOver(paths []string) {
	if len(paths) > 0 {
		a.warnf("passed over %s: %s", count(len(paths), "path"), someOf(paths))
	}
	told := map[string]bool{"": true}
	for _, path := range paths {
		why := importer.WhyPassedOver(path)
		if !told[why] {
			a.warnf("%s is %s", path, why)
		}
		told[why] = true
	}
}

func someOf(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
	}
	return strings.Join(names, ", ")
}

// reading is the outcome of reading one file.
type reading struct {
	path   string
	design *events.Design
	notes  []string
	// summary is nil unless the file is a scene.
	summary *scene.Summary
	err     error
}

// readDesigns goes on after a broken file, so that one run names them all.
// mend may change a JSON design before it is checked.
func (a *app) readDesigns(
	ctx context.Context, files []importer.LevelFile, flags *readFlags, options importer.Options,
	mend func(level string, design *events.Design),
) (map[string]*events.Design, error) {
	var size int64
	for _, file := range files {
		size += file.Size
	}
	advance, done := a.progress("reading", size)
	readings := make([]reading, len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		r := &readings[i]
		in := input{path: file.Path, advance: advance, note: func(text string) { r.notes = append(r.notes, text) }}
		in.summarize = func(summary *scene.Summary) { r.summary = summary }
		r.path = in.name()
		reader := func(f importer.File) (*events.Design, error) {
			return importer.MendedDesign(f, options, func(design *events.Design) { mend(file.Level, design) })
		}
		readers.Go(func() error {
			if ctx.Err() == nil {
				r.design, r.err = read(ctx, a, in, reader)
			}
			return context.Cause(ctx)
		})
	}
	err := readers.Wait()
	done()
	if err != nil {
		return nil, err
	}
	if err := a.reportBroken(readings); err != nil {
		return nil, err
	}
	a.reportNotes(readings)
	if err := a.reportScenes(readings, flags, options.Filter); err != nil {
		return nil, err
	}
	designs := make(map[string]*events.Design, len(files))
	for i, file := range files {
		designs[file.Level] = readings[i].design
	}
	return designs, nil
}

func (a *app) reportBroken(readings []reading) error {
	var broken []error
	for _, r := range readings {
		if r.err != nil {
			broken = append(broken, r.err)
		}
	}
	if len(broken) <= 1 {
		return errors.Join(broken...)
	}
	for _, err := range broken[:min(len(broken), mostListed)] {
		a.remarkf("%v", err)
	}
	return fmt.Errorf("%d of %d files are refused, so none was used", len(broken), len(readings))
}

// reportNotes gives each note once, however many files it is true of.
func (a *app) reportNotes(readings []reading) {
	var notes []string
	paths := map[string][]string{}
	for _, r := range readings {
		for _, note := range r.notes {
			if paths[note] == nil {
				notes = append(notes, note)
			}
			paths[note] = append(paths[note], r.path)
		}
	}
	for _, note := range notes {
		where := paths[note][0]
		if others := len(paths[note]) - 1; others > 0 {
			where += " and " + count(others, "other file")
		}
		a.warnf("%s: %s", where, note)
	}
}
