package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/inspect"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Show where two moments of a world differ",
		Long: `Show where two moments of a world differ, each under its own design and rules.
Lines with - are only in A, and lines with + only in B.

` + momentHelp,
		Example: `  coppice diff "12h ago" now --world demo --level Forest
  coppice diff before-raid 1200 --world demo --json`,
		Args: takes("a moment", "the moment to compare it with"),
	}
	world, asJSON, dates := requireWorld(cmd), jsonFlag(cmd), a.zoneFlag(cmd)
	levels := cmd.Flags().StringArray("level", nil, "only this `LEVEL` (repeatable)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkNames("--level", *levels...); err != nil {
			return err
		}
		c, seqs, err := a.connectAt(cmd.Context(), dates, *world, typedMoment{"A", args[0]}, typedMoment{"B", args[1]})
		if err != nil {
			return err
		}
		difference, err := differenceBetween(cmd.Context(), c, *world, *levels, seqs[0], seqs[1])
		if err != nil {
			return err
		}
		unchanged := namesWithoutRecords(&events.StateRequest{Levels: *levels}, difference.OnlyA, difference.OnlyB)
		a.warnOfUnknownNames(cmd.Context(), c, *world, unchanged)
		if *asJSON {
			return a.printDifferenceJSON(difference)
		}
		a.printDifference(args[0], args[1], difference)
		return nil
	}
	return cmd
}

func differenceBetween(ctx context.Context, c *client.Client, world string, levels []string, seqA, seqB uint64) (d inspect.Difference, err error) {
	var states [2]*events.State
	for i, seq := range []uint64{seqA, seqB} {
		if states[i], err = c.State(ctx, world, &events.StateRequest{Levels: levels, AtSeq: &seq, WithAllPlayers: len(levels) == 0}); err != nil {
			return d, err
		}
	}
	return inspect.Diff(states[0], states[1])
}
