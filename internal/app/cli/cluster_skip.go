package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/server/cluster"
)

func (a *app) skipCommand(asJSON *bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skip PARTITION MESSAGE",
		Short:   "Have all followers pass over a message that kills or stalls them",
		Example: "  coppice cluster skip 3 6482\n  coppice cluster skip 3 6482 --through 6490 --apply",
		Args:    takes("PARTITION", "MESSAGE"),
	}
	through := cmd.Flags().Uint64("through", 0, "also skip what follows, up to this `message`")
	apply := cmd.Flags().Bool("apply", false, "skip the messages")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		partition, partitionErr := strconv.Atoi(args[0])
		from, fromErr := strconv.ParseUint(args[1], 10, 64)
		if partitionErr != nil || fromErr != nil {
			return program.Usagef("PARTITION and MESSAGE are numbers; a node's log and `coppice cluster` have them")
		}
		span := cluster.Span{Partition: partition, From: from, Through: cmp.Or(*through, from)}
		operator, err := a.clusterOperator(cmd.Context())
		if err != nil {
			return err
		}
		contents, err := operator.PreviewSkip(cmd.Context(), span)
		if err == nil && *apply {
			err = operator.Skip(cmd.Context(), span, func(nodes []string) {
				a.warnf("waiting for %s; start any that is down or has halted", strings.Join(nodes, " and "))
			})
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printValue(map[string]any{"entries": contents, "applied": *apply})
		}
		a.printSkipped(contents, *apply)
		return nil
	}
	return cmd
}

func (a *app) printSkipped(contents []cluster.Content, applied bool) {
	rows := [][]string{{"MESSAGE", "WORLD", "HOLDS"}}
	for _, content := range contents {
		rows = append(rows, []string{fmt.Sprint(content.Message), cmp.Or(content.World, "-"), content.What})
	}
	a.printTable(rows)
	if applied {
		a.printf("skipped, but for any that a follower had applied, which stay; senders may try the rest again under the same ids")
	} else {
		a.printf("with --apply, every follower would pass over these, but for any that one has applied")
	}
}
