package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/server/cluster"
)

const (
	// drainPatience is how long an upgrade waits for the nodes to apply their backlogs.
	drainPatience = time.Minute
	drainPoll     = 100 * time.Millisecond
)

func (a *app) upgradeCommand(asJSON *bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "upgrade",
		Short:   "Drain an earlier release's nodes, so that they can be started with this one",
		Example: "  coppice cluster upgrade\n  coppice cluster upgrade --apply",
		Args:    cobra.NoArgs,
	}
	apply := cmd.Flags().Bool("apply", false, "drain the nodes, which then serve nothing until one is upgraded")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		stages, err := a.upgrade(cmd.Context(), *apply)
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printValue(map[string]any{"followers": stages})
		} else {
			a.printStages(stages, *apply)
		}
		if err != nil || !*apply {
			return err
		}
		return checkDrained(stages)
	}
	return cmd
}

// checkDrained fails unless every node can be started with this release, so that a script doesn't go on to do that.
func checkDrained(stages []cluster.Upgrading) error {
	switch {
	case hasStage(stages, cluster.Stuck):
		return errors.New("some nodes are stuck; upgrade those that have drained, " +
			"start or retire the stuck ones, and run this again")
	case hasStage(stages, cluster.Undrained):
		return errors.New("some nodes have not drained yet; upgrade those that have, and run this again")
	default:
		return nil
	}
}

func (a *app) clusterOperator(ctx context.Context) (*cluster.Operator, error) {
	c, err := a.connect()
	if err != nil {
		return nil, err
	}
	return cluster.NewOperator(ctx, c.Conn, a.login.Domain)
}

// upgrade returns how the followers stand. With apply it first drains them, and waits a while for that.
func (a *app) upgrade(ctx context.Context, apply bool) ([]cluster.Upgrading, error) {
	operator, err := a.clusterOperator(ctx)
	if err != nil {
		return nil, err
	}
	if !apply {
		return operator.Stages(ctx)
	}
	if err := operator.Drain(ctx); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(drainPatience)
	for {
		stages, err := operator.Stages(ctx)
		if err != nil || !hasStage(stages, cluster.Undrained) || time.Now().After(deadline) {
			return stages, err
		}
		time.Sleep(drainPoll) // The next request notices an interrupt.
	}
}

func hasStage(stages []cluster.Upgrading, stage cluster.Stage) bool {
	return slices.ContainsFunc(stages, func(u cluster.Upgrading) bool { return u.Stage == stage })
}

func (a *app) printStages(stages []cluster.Upgrading, applied bool) {
	rows := [][]string{{"PARTITION", "NODE", "STAGE"}}
	for _, u := range stages {
		rows = append(rows, []string{fmt.Sprint(u.Partition), u.Node, string(u.Stage)})
		if u.Stage == cluster.Stuck {
			a.warnf("partition %d: node %s is down or has halted, and won't drain by itself; see `coppice cluster`",
				u.Partition, u.Node)
		}
	}
	a.printTable(rows)
	if !applied {
		a.printf("with --apply, an earlier release's nodes would apply what is in the streams, and stop serving")
	}
	if hasStage(stages, cluster.Drained) {
		a.printf("start each drained node with this release; a partition is served again from its first")
	}
}

// printValue prints what is no message of the protocol as a line of JSON.
func (a *app) printValue(value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	a.printf("%s", line)
	return nil
}
