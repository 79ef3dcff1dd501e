package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

func (a *app) bindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bind HASH",
		Short: "Bind worlds to a manifest that is already staged",
		Example: `  build=$(coppice design push maps/ --no-bind)
  coppice design bind "$build" --world canary
  coppice design bind "$build" --all-worlds`,
		Args: takes("a manifest's hash"),
	}
	var binding bindFlags
	binding.addTo(cmd)
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := binding.check(true); err != nil {
			return err
		}
		event := binding.event(args[0])
		if event.Check() != nil {
			return program.Usagef("%q is not a hash: give the 64 hex digits that design push --no-bind printed", args[0])
		}
		if binding.dryRun {
			return a.dryRun(cmd.Context(), &binding, nil, args[0], *asJSON)
		}
		if err := a.warnBeforeBinding(cmd.Context(), &binding, nil, args[0]); err != nil {
			return err
		}
		c, err := a.connectForLong(cmd.Context(), binding.address())
		if err != nil {
			return err
		}
		worlds, err := a.bind(cmd.Context(), c, &binding, event)
		if *asJSON && len(worlds) > 0 {
			return cmp.Or(err, a.printSummary(struct {
				Worlds []bound `json:"worlds"`
			}{worlds}))
		}
		a.printBound(worlds)
		return err
	}
	return cmd
}

// previewedSlots is the default of --slots. Each slot costs a fetch of its state.
const previewedSlots = 20

// bindFlags say which worlds get a design, and how.
type bindFlags struct {
	worlds               []string
	all, replace, dryRun bool
	// These are for the preview, which also comes before a real binding.
	noPreview bool
	slots     uint
	maxLoss   lossLimit
}

func (f *bindFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.worlds, "world", nil, "the `NAME` of a world to bind (repeatable)")
	cmd.Flags().BoolVar(&f.all, "all-worlds", false, "bind every world that exists")
	cmd.Flags().BoolVar(&f.replace, "replace", false, "take the design from every level that the manifest doesn't list")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "store nothing: report what would be matched and what lost, and suggest renames")
	cmd.Flags().BoolVar(&f.noPreview, "no-preview", false, "don't try the update first, and so give none of a dry run's warnings")
	cmd.Flags().UintVar(&f.slots, "slots", previewedSlots, "how many of a world's newest slots to try the update on, as a `NUMBER`")
	cmd.Flags().Var(&f.maxLoss, "max-loss", "fail, and change nothing, if a world or a slot would lose more than so many `RECORDS`, such as 0 or 0.5%")
	cmd.MarkFlagsMutuallyExclusive("world", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("no-preview", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("no-preview", "max-loss")
}

func (f *bindFlags) check(needsWorld bool) error {
	if needsWorld && len(f.worlds) == 0 && !f.all {
		return program.Usagef("give --world or --all-worlds")
	}
	for _, world := range f.worlds {
		if err := events.CheckWorld(world); err != nil {
			return program.Usagef("--%w", withoutCode(err))
		}
	}
	return nil
}

// address is the world whose subjects to use for what concerns no world in particular.
func (f *bindFlags) address() string {
	if len(f.worlds) == 0 {
		return bus.NoWorld
	}
	return f.worlds[0]
}

func (f *bindFlags) event(manifest string) *events.Event {
	return &events.Event{Body: &events.Event_DesignSet{DesignSet: &events.DesignSet{Manifest: manifest, Merge: !f.replace}}}
}

func (f *bindFlags) list(ctx context.Context, c *client.Client) ([]string, error) {
	if !f.all {
		return slices.Compact(slices.Sorted(slices.Values(f.worlds))), nil
	}
	list, err := c.Worlds(ctx, new(events.WorldsRequest))
	if err != nil {
		return nil, err
	}
	if len(list.Worlds) == 0 {
		return nil, errors.New("there are no worlds yet; name one with --world")
	}
	var worlds []string
	for _, info := range list.Worlds {
		worlds = append(worlds, info.World)
	}
	return worlds, nil
}

// bound is a world that took the design. Design is the hash of its manifest now.
type bound struct {
	World  string `json:"world"`
	Seq    uint64 `json:"seq,string"`
	Design string `json:"design"`
}

// bind sends the event to each world in turn. One world's refusal doesn't stop
// the others, but a service that is gone does.
func (a *app) bind(ctx context.Context, c *client.Client, flags *bindFlags, event *events.Event) ([]bound, error) {
	worlds, err := flags.list(ctx, c)
	if err != nil {
		return nil, err
	}
	advance, done := a.progress("binding", int64(len(worlds)))
	defer done()
	var took []bound
	for _, world := range worlds {
		receipt, err := a.apply(ctx, c, world, event)
		switch {
		case err == nil:
			took = append(took, bound{world, receipt.Seq, receipt.Design})
		case client.Retryable(err) || ctx.Err() != nil:
			return took, fmt.Errorf("%w; %d of %s bound, and %s may be", err, len(took), count(len(worlds), "world"), world)
		case len(worlds) == 1:
			return nil, err
		default:
			a.remarkf("%s: %v", world, err)
		}
		advance(1)
	}
	if refused := len(worlds) - len(took); refused > 0 {
		return took, fmt.Errorf("%d of %d worlds refused the design, and keep their old one", refused, len(worlds))
	}
	return took, nil
}

func (a *app) printBound(worlds []bound) {
	for _, b := range worlds {
		a.printf("bound %s at seq %d", b.World, b.Seq)
	}
}
