package cli

import (
	"context"
	"slices"
	"strings"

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
  coppice rollback --world demo --player p7 --area Orchard --reason "ticket 812" --apply
  coppice rollback --all-worlds --player p7 --since "12h ago"`,
	}
	worlds := realmFlags(cmd)
	r := a.reversalFlags(cmd, new(string))
	flags := a.filterFlags(cmd)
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
		return r.rollBack(cmd.Context(), worlds, filter, "", flags.arguments(filter))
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
	worlds := realmFlags(cmd)
	r := a.reversalFlags(cmd, new(string))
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
		} else if worlds.one() == "" {
			return program.Usagef("for several worlds, give the id that the rollback printed; the last may be another in each")
		}
		return r.rollBack(cmd.Context(), worlds, nil, undo, nil)
	}
	return cmd
}

// rollBack has the reversal ask the rollback verb.
func (r *reversal) rollBack(ctx context.Context, worlds *realms, filter *events.Filter, undo string, picking []string) error {
	requestOf := func(plan, id string) *events.RollbackRequest {
		return &events.RollbackRequest{
			Filter: filter, Undo: undo, Force: r.force, Plan: plan, Id: id, Operator: *r.operator, Reason: r.reason,
		}
	}
	if worlds.one() == "" || strings.Contains(r.plan, planSeparator) {
		if undo != "" {
			picking = []string{undo}
		}
		return r.rollBackEach(ctx, worlds, picking, requestOf)
	}
	*r.world = worlds.one()
	c, err := r.open(ctx)
	if err != nil {
		return err
	}
	r.warnOfWrongBounds(ctx, c, *r.world, filter)
	return r.run(ctx, picking, func(plan, id string) (*events.Rollback, error) {
		return c.Rollback(ctx, *r.world, requestOf(plan, id))
	})
}
