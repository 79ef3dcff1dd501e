package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
)

// mostDetailed is how many worlds get their details unasked. For those, the service loads each world.
const mostDetailed = 200

func (a *app) worldsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "worlds",
		Short:   "List the worlds, with their sizes and shards",
		Example: "  coppice worlds --nats nats://127.0.0.1:4222",
	}
	asJSON := jsonFlag(cmd)
	details := cmd.Flags().Bool("details", false,
		fmt.Sprintf("give sizes and shards, for which each world is loaded (default for up to %d worlds)", mostDetailed))

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		list, err := c.Worlds(cmd.Context(), &events.WorldsRequest{WithDetails: *details})
		isUnasked := err == nil && !cmd.Flags().Changed("details")
		if isUnasked && len(list.Worlds) <= mostDetailed {
			list, err = c.Worlds(cmd.Context(), &events.WorldsRequest{WithDetails: true})
		} else if isUnasked {
			a.remarkf("with so many worlds, only --details gives their sizes and shards")
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(list)
		}
		rows := [][]string{{"WORLD", "SEQ", "EPOCH", "LAST EVENT", "DESIGN", "COMPACTOR", "SIZE", "SHARDS"}}
		for _, w := range list.Worlds {
			rows = append(rows, rowOfWorld(w))
		}
		a.printTable(rows)
		return nil
	}
	return cmd
}

func rowOfWorld(w *events.WorldInfo) []string {
	compactor := "up to date"
	if w.Owed > w.Decided {
		compactor = fmt.Sprintf("owes seq %d", w.Owed)
	}
	size := "?"
	if w.Bytes != nil {
		size = new(program.Size(*w.Bytes)).String()
	}
	return []string{
		w.World, fmt.Sprint(w.Seq), fmt.Sprint(w.Epoch), moment(w.Time), shortHash(w.Design), compactor, size, shardsOf(w),
	}
}

func shardsOf(w *events.WorldInfo) string {
	if w.ShardCount == nil {
		return "?"
	}
	names := make([]string, len(w.Shards))
	for i, name := range w.Shards {
		names[i] = word(name)
	}
	text := cmp.Or(strings.Join(names, ", "), "none")
	if more := int(*w.ShardCount) - len(names); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
