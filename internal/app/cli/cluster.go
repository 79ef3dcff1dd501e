package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
)

func (a *app) clusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cluster",
		Short:   "Show a cluster's partitions, their followers, their lag and whether they agree",
		Example: "  coppice cluster\n  coppice cluster retire b --apply",
	}
	asJSON := cmd.PersistentFlags().Bool("json", false, "print JSON")
	show := func(cmd *cobra.Command, request *events.ClusterRequest) error {
		var status events.Cluster
		if err := a.callOnce(cmd.Context(), bus.NoWorld, "cluster", request, &status); err != nil {
			return err
		} else if *asJSON {
			return a.printMessage(&status)
		}
		a.printCluster(&status)
		if request.Apply {
			a.printf("retired %s; empty its data folder before it runs again", request.Retire)
		} else if request.Retire != "" {
			a.printf("with --apply, %s would be retired, and the streams trimmed past what it has", request.Retire)
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return show(cmd, new(events.ClusterRequest)) }

	retire := &cobra.Command{
		Use:     "retire NODE",
		Short:   "Forget a dead node, so that it no longer keeps the streams from being trimmed",
		Example: "  coppice cluster retire b --apply",
		Args:    takes("NODE"),
	}
	apply := retire.Flags().Bool("apply", false, "retire the node")
	retire.RunE = func(cmd *cobra.Command, args []string) error {
		return show(cmd, &events.ClusterRequest{Retire: args[0], Apply: *apply})
	}
	cmd.AddCommand(retire, a.upgradeCommand(asJSON), a.skipCommand(asJSON))
	return cmd
}

func (a *app) printCluster(status *events.Cluster) {
	rows := [][]string{{"PARTITION", "MESSAGES", "NODE", "STATE", "LAG", "AGREEMENT"}}
	for _, p := range status.Partitions {
		serving := 0
		for _, f := range p.Followers {
			agreement := "-"
			if len(f.Differs) > 0 {
				agreement = "DIFFERS from " + strings.Join(f.Differs, ", ")
			} else if len(f.Agrees) > 0 {
				agreement = "agrees with " + strings.Join(f.Agrees, ", ")
			}
			rows = append(rows, []string{
				fmt.Sprint(p.GetPartition()), fmt.Sprintf("%d-%d", p.First, p.Last), f.Node, strings.ReplaceAll(f.State.String(), "_", " "), fmt.Sprint(f.Lag), agreement,
			})
			if f.State == events.FollowerState_serving {
				serving++
			} else if f.Trouble != "" {
				a.warnf("partition %d, node %s: %s", p.GetPartition(), f.Node, f.Trouble)
			}
		}
		if serving < 2 || p.Trouble != "" {
			a.warnf("partition %d: %s", p.GetPartition(), cmp.Or(p.Trouble, fmt.Sprintf("only %d of its followers serve; it takes two to outlast the loss of one", serving)))
		}
	}
	a.printTable(rows)
}
