package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/client/typed"
	"github.com/coppice/coppice/internal/query/inspect"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [FILE|FOLDER]",
		Short: "Say which settings, areas and triggers apply, and why",
		Long: `Explain an actor, an area, a place or a trigger of one level. Without any
of those, list which of the level's actors save, and by which source.

With a design file or folder, explain needs no service: it reads those and
--rules in the place of --world.`,
		Example: `  coppice explain --world demo --level Forest
  coppice explain --world demo --level Forest --actor Foliage
  coppice explain --world demo --level Cave --place 100,200,0 --actor Boss
  coppice explain cave.json --rules rules.yaml --area Dungeon`,
		Args: cobra.MaximumNArgs(1),
	}
	var f explainFlags
	f.reading.addTo(cmd)
	flags := cmd.Flags()
	flags.Lookup("level").Usage = "the `LEVEL` (required, but for a single file)"
	flags.Var(&f.world, "world", "the world")
	flags.StringVar(&f.rules, "rules", "", "with a design file or folder: the `FILE` of the rules")
	flags.StringVar(&f.actor, "actor", "", "explain this `ACTOR`, or with --place what holds for it there")
	flags.StringVar(&f.area, "area", "", "list the areas that overlap this `AREA`")
	flags.StringVar(&f.place, "place", "", "list the areas over the place `X,Y,Z`, in centimetres")
	flags.StringVar(&f.trigger, "trigger", "", "explain this `TRIGGER`")
	cmd.MarkFlagsMutuallyExclusive("area", "trigger", "actor")
	cmd.MarkFlagsMutuallyExclusive("area", "trigger", "place")
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		at, err := parsePlace(f.place)
		if err != nil {
			return err
		}
		level, err := a.levelToExplain(cmd.Context(), &f, args)
		if err != nil {
			return err
		}
		switch {
		case f.area != "":
			return answer(a, *asJSON, a.printOverlaps)(level.Area(f.area))
		case f.trigger != "":
			return answer(a, *asJSON, a.printTrigger)(level.Trigger(f.trigger))
		case f.place != "":
			return answer(a, *asJSON, a.printPlace)(level.Place(at, f.actor))
		case f.actor != "":
			return answer(a, *asJSON, a.printActor)(level.Actor(f.actor))
		default:
			return answer(a, *asJSON, a.printRoster)(level.Roster())
		}
	}
	return cmd
}

type explainFlags struct {
	reading                     readFlags
	world                       worldName
	rules                       string
	actor, area, place, trigger string
}

// answer returns a function that prints a result, unless it came with an error.
func answer[T any](a *app, asJSON bool, plain func(T)) func(T, error) error {
	return func(result T, err error) error {
		switch {
		case err != nil:
			return err
		case asJSON:
			return a.printSummary(result)
		}
		plain(result)
		return nil
	}
}

// parsePlace also takes a place as show prints it, in brackets.
func parsePlace(text string) (geom.Vec, error) {
	if text == "" {
		return geom.Vec{}, nil
	}
	xyz, err := typed.Coordinates(text)
	if err != nil {
		return geom.Vec{}, program.Usagef("--place: %w; give X,Y,Z", err)
	}
	if len(xyz) != 3 {
		return geom.Vec{}, program.Usagef("--place %q has %s; give X,Y,Z", text, count(len(xyz), "number"))
	}
	return geom.At(xyz), nil
}

func (a *app) levelToExplain(ctx context.Context, f *explainFlags, files []string) (*inspect.Level, error) {
	switch name := string(f.world); {
	case f.reading.level == "" && (len(files) == 0 || isFolder(files[0])):
		return nil, program.Usagef("give --level")
	case len(files) > 0:
		return a.levelInFiles(ctx, f, files[0])
	case name == "":
		return nil, program.Usagef("give --world, or a design file or folder")
	case f.rules != "":
		return nil, program.Usagef("--rules goes with a design file or folder; a world has its own")
	default:
		c, err := a.connect()
		if err != nil {
			return nil, err
		}
		service := mirror.New(ctx, c)
		w, err := service.StateAt(ctx, name, 0)
		if err != nil {
			return nil, err
		}
		return inspect.Explain(w, service.Of(ctx, name), f.reading.level)
	}
}

func (a *app) levelInFiles(ctx context.Context, f *explainFlags, path string) (*inspect.Level, error) {
	reading, level := f.reading, f.reading.level
	if isFolder(path) {
		reading.level = ""
	}
	designs, rules, err := a.readOffline(ctx, path, f.rules, reading, nil)
	if err != nil {
		return nil, err
	}
	w, source, err := inspect.Unplayed(designs, rules)
	if err != nil {
		return nil, err
	}
	if level == "" {
		level = w.Manifest.Levels()[0]
	}
	return inspect.Explain(w, source, level)
}
