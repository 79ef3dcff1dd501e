package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/typed"
)

// revertFlags say which part of a world returns to which moment.
type revertFlags struct {
	dates       *calendar
	gameRecords bool
	// names lists the other flags in a fixed order, and values holds what each was given.
	names  []string
	values map[string]*[]string
}

func (a *app) revertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revert",
		Short: "Return a part of a world to how it was at a moment, while the world runs",
		Long: `Return a part of a world to how it was at a moment, whatever has changed it since. Without
--apply, revert only shows what would change. With --from-world it copies that world's part.

A thing is in the part if it meets every flag that names one, then or now, and any one value
of a flag that is repeated. ` + momentHelp,
		Example: `  coppice revert --world demo --to "12h ago" --level Valley --near 100,0 --radius 2000
  coppice revert --world eu-2 --from-world eu-1 --to now --area Base_p7 --offset 50000,0,0 --apply`,
	}
	r := a.reversalFlags(cmd, requireWorld(cmd))
	cmd.Flag("force").Usage = "also go past the conflicts"
	flags := a.revertFlags(cmd)
	r.line = watchCommandLine(cmd, takes(), slices.Concat(flags.names, []string{"game-records", "plan"})...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := r.line.refuseVariables(); err != nil {
			return err
		}
		wanted, to, err := flags.reversion()
		if err != nil {
			return err
		}
		return r.revert(cmd.Context(), wanted, to, flags)
	}
	return cmd
}

func (a *app) revertFlags(cmd *cobra.Command) *revertFlags {
	f := &revertFlags{dates: a.zoneFlag(cmd), values: map[string]*[]string{}}
	for _, flag := range [][2]string{
		{"to", "the `MOMENT` to return to (required)"},
		{"level", "the part is in this `LEVEL`"},
		{"map", "the part is in the levels of this `MAP`"},
		{"area", "the part is within the `AREA` of this name, as it was then"},
		{"box", "the part is between the corners `X,Y,Z,X,Y,Z`, or X,Y,X,Y at any height"},
		{"near", "the part is within --radius of `X,Y,Z`, or of X,Y at any height"},
		{"radius", "with --near: the distance, in `CM`"},
		{"actor", "the part is this `ACTOR`, with its instances, areas, triggers and descendants"},
		{"record-of", "also the record of this `PLAYER`"},
		{"from-world", "copy the part from this `WORLD`, whose moment, names and places the other flags then give"},
		{"offset", "with --from-world: add `X,Y,Z`, or X,Y, to every place"},
	} {
		f.names = append(f.names, flag[0])
		f.values[flag[0]] = cmd.Flags().StringArray(flag[0], nil, flag[1])
	}
	cmd.Flags().BoolVar(&f.gameRecords, "game-records", false, "also the world's own game records")
	return f
}

// one returns the value of a flag that takes one, or "".
func (f *revertFlags) one(name string) string { return strings.Join(*f.values[name], "") }

// reversion returns what the flags say, still without its seq. Anything malformed is wrong usage.
func (f *revertFlags) reversion() (wanted *events.Reversion, to typed.Moment, err error) {
	for _, name := range []string{"to", "radius", "from-world", "offset"} {
		switch given := *f.values[name]; {
		case len(given) > 1:
			return nil, to, program.Usagef("--%s is given more than once; give one", name)
		case len(given) == 1 && given[0] == "":
			return nil, to, program.Usagef("--%s is empty; give it a value, or leave it out", name)
		}
	}
	if f.one("to") == "" {
		return nil, to, program.Usagef(`a revert needs a moment, as in --to "12h ago"`)
	}
	wanted = &events.Reversion{FromWorld: f.one("from-world"), ToSeq: 1}
	if wanted.Part, err = f.part(); err != nil {
		return nil, to, err
	}
	if wanted.Offset, err = f.offset(); err != nil {
		return nil, to, err
	}
	if err := wanted.Check(); err != nil {
		return nil, to, program.Usagef("%w", withoutCode(err))
	}
	to, err = f.dates.moment("--to", f.one("to"))
	return wanted, to, err
}

func (f *revertFlags) part() (*events.Part, error) {
	for _, name := range []string{"level", "map", "area", "actor", "record-of"} {
		if err := checkNames("--"+name, *f.values[name]...); err != nil {
			return nil, err
		}
	}
	if (len(*f.values["near"]) > 0) != (f.one("radius") != "") {
		return nil, program.Usagef("--near and --radius go together, as in --near 100,200,0 --radius 500")
	}
	part := &events.Part{
		Levels: *f.values["level"], Maps: *f.values["map"], Areas: *f.values["area"], Actors: *f.values["actor"],
		Players: *f.values["record-of"], GameRecords: f.gameRecords,
	}
	for _, text := range *f.values["near"] {
		shape, err := typed.Near(text, f.one("radius"))
		if err != nil {
			return nil, program.Usagef("--near: %w", err)
		}
		part.Shapes = append(part.Shapes, shape)
	}
	for _, text := range *f.values["box"] {
		shape, err := typed.Box(text)
		if err != nil {
			return nil, program.Usagef("--box: %w", err)
		}
		part.Shapes = append(part.Shapes, shape)
	}
	if part.SizeVT() == 0 {
		return nil, program.Usagef("a revert needs a part: --level, --map, --area, --box, --near or --actor; " +
			"to take the whole world back, use rewind")
	}
	return part, nil
}

func (f *revertFlags) offset() ([]float64, error) {
	text := f.one("offset")
	if text == "" {
		return nil, nil
	}
	offset, err := typed.Coordinates(text)
	switch {
	case f.one("from-world") == "":
		return nil, program.Usagef("--offset goes with --from-world; to copy within a world, give its own name there")
	case err != nil:
		return nil, program.Usagef("--offset: %w", err)
	case len(offset) == 2:
		return append(offset, 0), nil
	case len(offset) != 3:
		return nil, program.Usagef("--offset: %q has %s; give X,Y,Z or X,Y", text, count(len(offset), "number"))
	}
	return offset, nil
}

// arguments spells the flags out again, with a moment that means the same later.
func (f *revertFlags) arguments(to string) []string {
	var args []string
	for _, name := range f.names {
		for _, value := range *f.values[name] {
			if name == "to" {
				value = to
			}
			args = append(args, "--"+name, value)
		}
	}
	if f.gameRecords {
		args = append(args, "--game-records")
	}
	return args
}

func (r *reversal) revert(ctx context.Context, wanted *events.Reversion, to typed.Moment, flags *revertFlags) error {
	c, err := r.open(ctx)
	if err != nil {
		return err
	}
	source := cmp.Or(wanted.FromWorld, *r.world)
	if to.Time != nil {
		r.warnOfWrongTimes(ctx, c, source, to.Time.Time)
	}
	if wanted.ToSeq, err = to.Resolve(ctx, c, source); err != nil {
		return err
	}
	pinned := fmt.Sprint("seq:", wanted.ToSeq)
	r.moment = fmt.Sprint("seq ", wanted.ToSeq)
	if to.Slot != "" { // A slot may hold more than its seq does.
		wanted.ToSeq = 0
		wanted.ToSlot = to.Slot
		pinned = "slot:" + to.Slot
		r.moment = "slot " + word(to.Slot)
	}
	if wanted.FromWorld != "" {
		r.moment += " of " + source
		r.isCopy = true
	}
	return r.run(ctx, flags.arguments(pinned), func(plan, id string) (*events.Rollback, error) {
		return c.Revert(ctx, *r.world, &events.RevertRequest{
			Reversion: wanted, Force: r.force, Plan: plan, Id: id, Operator: *r.operator, Reason: r.reason,
		})
	})
}
