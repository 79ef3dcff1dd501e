package cli

import (
	"context"
	"slices"

	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
)

func (a *app) rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback",
		Short: "Undo the events that a filter picks, while the world runs",
		Long: `Undo the events that a filter picks. Without --apply, rollback only shows what would
change. What someone else changed later is a conflict, and is left alone unless forced.

` + filterHelp,
		Example: `  coppice rollback --world demo --player p7 --since "12h ago"
  coppice rollback --world demo --player p7 --area Orchard --reason "ticket 812" --apply`,
	}
	r, flags := a.reversalFlags(cmd), a.filterFlags(cmd)
	r.line = watchCommandLine(cmd, takes(), slices.Concat(flags.names, []string{"plan"})...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := r.line.refuseVariables(); err != nil {
			return err
		}
		filter, err := flags.filter()
		if err != nil {
			return err
		}
		if filter.Only == nil && filter.Since == nil {
			return program.Usagef("a rollback needs a filter that says whose or which events, or since when, such as --player; to undo everything, use rewind")
		}
		return r.rollBack(cmd.Context(), filter, "", flags.arguments(filter))
	}
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Reverse a rollback or a revert",
		Long: `Reverse the rollback or the revert with this id, or else the last one that still stands.
Without --apply, undo only shows what would change.`,
		Example: "  coppice undo --world demo --apply",
	}
	r := a.reversalFlags(cmd)
	r.line = watchCommandLine(cmd, cobra.MaximumNArgs(1), "plan")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := r.line.refuseVariables(); err != nil {
			return err
		}
		undo := "last"
		if len(args) > 0 {
			if _, err := ulid.ParseStrict(args[0]); err != nil {
				return program.Usagef("%q is not a rollback's id; `coppice log --type rolled_back` lists them", args[0])
			}
			undo = args[0]
		}
		return r.rollBack(cmd.Context(), nil, undo, nil)
	}
	return cmd
}

// rollBack has the reversal ask the rollback verb.
func (r *reversal) rollBack(ctx context.Context, filter *events.Filter, undo string, picking []string) error {
	c, err := r.open(ctx)
	if err != nil {
		return err
	}
	r.warnOfWrongBounds(ctx, c, *r.world, filter)
	return r.run(ctx, picking, func(plan, id string) (*events.Rollback, error) {
		return c.Rollback(ctx, *r.world, &events.RollbackRequest{
			Filter: filter, Undo: undo, Force: r.force, Plan: plan, Id: id, Operator: *r.operator, Reason: r.reason,
		})
	})
}
