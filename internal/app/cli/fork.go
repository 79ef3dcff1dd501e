package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// requireTarget gives cmd the flag --to, for a second world.
func requireTarget(cmd *cobra.Command, help string) *string {
	target := new(string)
	cmd.Flags().Var((*worldName)(target), "to", help+" (required)")
	requireFlags(cmd, "to")
	return target
}

func (a *app) forkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fork",
		Short: "Make a new world from a moment of another",
		Long: `Make a new world with the state, design and rules that another had at a moment.
Slots stay behind, and so do shards unless --with-shards is given.

` + momentHelp,
		Example: `  coppice fork --world demo --at "2h ago" --to demo-bug`,
	}
	world, asJSON, operator, dates := requireWorld(cmd), jsonFlag(cmd), operatorFlag(cmd), a.zoneFlag(cmd)
	target := requireTarget(cmd, "the new world")
	at := cmd.Flags().String("at", "now", "the `MOMENT` to begin from")
	withShards := cmd.Flags().Bool("with-shards", false, "keep the shards in their levels, for a replay")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		name, err := operatorName(*operator)
		if err != nil {
			return err
		}
		c, seqs, err := a.connectAt(ctx, dates, *world, typedMoment{"--at", *at})
		if err != nil {
			return err
		}
		fork := &events.WorldForked{World: *world, AtSeq: seqs[0], WithShards: *withShards}
		receipt, err := a.fork(ctx, c, fork, *target, name)
		switch {
		case err != nil:
			return err
		case receipt == nil:
			return fmt.Errorf("world %s exists already; fork under a new name", *target)
		case *asJSON:
			return a.printMessage(receipt)
		}
		a.printf("forked %s at seq %d as %s", *world, seqs[0], *target)
		return nil
	}
	return cmd
}

// fork returns no receipt, and does nothing, if the target exists.
func (a *app) fork(
	ctx context.Context, c *client.Client, fork *events.WorldForked, target, operator string,
) (*events.Receipt, error) {
	if _, err := head(ctx, c, target); !client.HasCode(err, events.NotFound) {
		return nil, err
	}
	c.Patience = max(c.Patience, a.patience)
	event := &events.Event{Body: &events.Event_WorldForked{WorldForked: fork}}
	return a.applyAs(ctx, &writer{client: c, world: target, shard: operator}, event)
}
