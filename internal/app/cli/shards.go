package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// namesInCell is how many of a shard's levels or blocks the table spells out.
const namesInCell = 4

func (a *app) shardsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shards",
		Short: "List the shards of a world, or of all, with their levels, save blocks and leases",
		Example: `  coppice shards --world demo
  coppice shards --json`,
	}
	var world string
	cmd.Flags().Var((*worldName)(&world), "world", "the world; all of them by default")
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		list, err := listShards(cmd.Context(), c, world)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(&events.ShardList{Shards: list})
		}
		rows := [][]string{{"WORLD", "SHARD", "SESSION", "LEASE", "LAST HEARD", "LEVELS", "BLOCKS"}}
		for _, info := range list {
			rows = append(rows, shardRow(info))
		}
		a.printTable(rows)
		return nil
	}
	return cmd
}

// listShards lists those of one world or, for "", of all.
func listShards(ctx context.Context, c *client.Client, only string) ([]*events.ShardInfo, error) {
	worlds := []*events.WorldInfo{{World: only}}
	if only == "" {
		all, err := c.Worlds(ctx, new(events.WorldsRequest))
		if err != nil {
			return nil, err
		}
		worlds = all.Worlds
	}
	var list []*events.ShardInfo
	for _, w := range worlds {
		shards, err := c.Shards(ctx, w.World)
		wasDeleted := only == "" && client.HasCode(err, events.NotFound)
		if err != nil && !wasDeleted {
			return nil, err
		}
		for _, info := range shards {
			info.World = w.World
		}
		list = append(list, shards...)
	}
	return list, nil
}

func shardRow(info *events.ShardInfo) []string {
	session := "-"
	if info.Session != 0 {
		session = fmt.Sprint(info.Session)
	}
	lease := "-"
	if info.Lease != 0 {
		lease = fmt.Sprintf("%gs", info.Lease)
	}
	heard := "-"
	if info.LastHeard != nil {
		heard = moment(info.LastHeard)
	}
	return []string{info.World, word(info.Shard), session, lease, heard, namesCell(info.Levels), namesCell(info.Blocks)}
}

func namesCell(names []string) string {
	var words []string
	for _, name := range names[:min(len(names), namesInCell)] {
		words = append(words, word(name))
	}
	cell := strings.Join(words, ", ")
	if len(names) > namesInCell {
		cell += fmt.Sprintf(" and %d more", len(names)-namesInCell)
	}
	return cmp.Or(cell, "-")
}
