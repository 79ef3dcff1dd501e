package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/base/program"
)

// narrowFlags pick among the meshes and nodes of glTF files and Godot scenes.
type narrowFlags struct {
	onlyMeshes, notMeshes []string
	onlyNodes, notNodes   []string
}

func (f *narrowFlags) addTo(flags *pflag.FlagSet) {
	const how = "; * is any text (repeatable)"
	flags.StringArrayVar(&f.onlyMeshes, "only-mesh", nil, "from a scene, take only this `MESH` or instanced scene"+how)
	flags.StringArrayVar(&f.notMeshes, "not-mesh", nil, "from a scene, leave out this `MESH` or instanced scene"+how)
	flags.StringArrayVar(&f.onlyNodes, "only-node", nil, "from a scene, take only this `NODE` and those below it"+how)
	flags.StringArrayVar(&f.notNodes, "not-node", nil, "from a scene, leave out this `NODE` and those below it"+how)
}

func (f *narrowFlags) filter() (scene.Filter, error) {
	var errs []error
	parse := func(flag string, texts []string) []*scene.Pattern {
		patterns, err := scene.ParsePatterns(flag, texts)
		errs = append(errs, err)
		return patterns
	}
	filter := scene.Filter{
		OnlyMeshes: parse("--only-mesh", f.onlyMeshes),
		NotMeshes:  parse("--not-mesh", f.notMeshes),
		OnlyNodes:  parse("--only-node", f.onlyNodes),
		NotNodes:   parse("--not-node", f.notNodes),
	}
	return filter, cmp.Or(errs...)
}

// reportScenes says what was taken from the scenes among some files, and which flags did nothing.
// It refuses scenes that give nothing at all, since pushing those would orphan every record.
func (a *app) reportScenes(readings []reading, flags *readFlags, filter scene.Filter) error {
	total := scene.NewSummary()
	var scenes, empty []string
	for _, r := range readings {
		if r.summary == nil {
			continue
		}
		total.Add(r.summary)
		scenes = append(scenes, r.path)
		if r.summary.IsEmpty() {
			empty = append(empty, r.path)
		}
	}
	patterns := slices.Concat(filter.OnlyMeshes, filter.NotMeshes, filter.OnlyNodes, filter.NotNodes)
	others := len(readings) - len(scenes)
	switch {
	case len(scenes) == 0 && len(patterns) > 0:
		return program.Usagef("%s narrows only glTF files and Godot scenes, and there is none; leave it out",
			patterns[0].Flag)
	case len(scenes) == 0:
		return nil
	case others == 0:
		a.warnOfTableFlags(flags)
	case len(patterns) > 0:
		a.warnf("only glTF files and Godot scenes are narrowed; all is taken from %s", count(others, "other file"))
	}
	a.printScenes(scenes, total)
	for _, pattern := range patterns {
		if !total.Matched[pattern] {
			a.warnf("%s matches nothing; names are exact, in letter case too, and * is any text", pattern.Flag)
		}
	}
	if len(empty) == len(readings) {
		return errors.New("nothing was taken; check the flags and what was left out, " +
			"or if the level is meant to be empty, use a JSON file that holds {}")
	}
	if len(empty) > 0 {
		a.warnf("nothing was taken from %s, and so each is an empty level: %s",
			count(len(empty), "file"), someOf(empty))
	}
	return nil
}

func (a *app) warnOfTableFlags(flags *readFlags) {
	for _, name := range []string{"unit", "up", "handed", "map", "decimal"} {
		if flags.set.Changed(name) {
			a.warnf("--%s is not applied: glTF files and Godot scenes have their own units and axes, and no columns",
				name)
		}
	}
}

func (a *app) printScenes(paths []string, total *scene.Summary) {
	from := paths[0]
	if len(paths) > 1 {
		from = count(len(paths), "scene")
	}
	if len(total.Instances) > 0 {
		a.remarkf("%s: took %s: %s", from, count(sumOf(total.Instances), "instance"), mostFirst(total.Instances, word))
	}
	if len(total.Actors) > 0 {
		a.remarkf("%s: took %s: %s", from, count(sumOf(total.Actors), "actor"), mostFirst(total.Actors, word))
	}
	if len(total.LeftOut) > 0 {
		a.remarkf("%s: left out: %s", from, mostFirst(total.LeftOut, func(what string) string { return what }))
	}
}

func sumOf(counts map[string]int) int {
	sum := 0
	for _, n := range counts {
		sum += n
	}
	return sum
}

func mostFirst(counts map[string]int, spell func(string) string) string {
	names := slices.SortedFunc(maps.Keys(counts), func(x, y string) int {
		return cmp.Or(cmp.Compare(counts[y], counts[x]), cmp.Compare(x, y))
	})
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", spell(name), counts[name])
	}
	return someOf(names)
}
