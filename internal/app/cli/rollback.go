package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// noReason is what the log holds if the operator gave none.
const noReason = "no reason given"

// reversal is what rollback and undo share.
type reversal struct {
	*app
	line            *commandLine
	world, operator *string
	asJSON          *bool
	apply           bool
	request         *events.RollbackRequest
}

func (a *app) reversalFlags(cmd *cobra.Command) *reversal {
	r := &reversal{app: a, world: requireWorld(cmd), operator: operatorFlag(cmd), asJSON: jsonFlag(cmd), request: new(events.RollbackRequest)}
	cmd.Flags().BoolVar(&r.apply, "apply", false, "make the changes")
	cmd.Flags().BoolVar(&r.request.Force, "force", false, "also undo what someone else has changed since")
	cmd.Flags().StringVar(&r.request.Reason, "reason", noReason, "why, as `TEXT` for the log")
	cmd.Flags().StringVar(&r.request.Plan, "plan", "", "with --apply: apply the earlier preview that printed this `TOKEN`")
	return r
}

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
		r.request.Filter = filter
		return r.run(cmd.Context(), flags.arguments(filter))
	}
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Reverse a rollback",
		Long: `Reverse the rollback with this id, or else the last one that still stands.
Without --apply, undo only shows what would change.`,
		Example: "  coppice undo --world demo --apply",
	}
	r := a.reversalFlags(cmd)
	r.line = watchCommandLine(cmd, cobra.MaximumNArgs(1), "plan")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := r.line.refuseVariables(); err != nil {
			return err
		}
		r.request.Undo = "last"
		if len(args) > 0 {
			if _, err := ulid.ParseStrict(args[0]); err != nil {
				return program.Usagef("%q is not a rollback's id; `coppice log --type rolled_back` lists them", args[0])
			}
			r.request.Undo = args[0]
		}
		return r.run(cmd.Context(), nil)
	}
	return cmd
}

func (r *reversal) check() (err error) {
	switch planned := r.line.typed["plan"]; {
	case planned && !r.apply:
		return program.Usagef("--plan goes with --apply")
	case planned && r.request.Plan == "":
		return program.Usagef("--plan is empty; give the token that the preview printed")
	}
	r.request.Operator, err = operatorName(*r.operator)
	return cmp.Or(err, checkNames("--reason", r.request.Reason))
}

// run previews, applies or does both. picking are the arguments that say what to undo.
func (r *reversal) run(ctx context.Context, picking []string) error {
	if err := r.check(); err != nil {
		return err
	}
	c, err := r.connectForLong(ctx, *r.world)
	if err != nil {
		return err
	}
	r.warnOfWrongBounds(ctx, c, *r.world, r.request.Filter)
	if r.request.Plan == "" {
		preview, err := c.Rollback(ctx, *r.world, r.request)
		switch {
		case err != nil:
			return err
		case r.apply && preview.ChangeCount > 0:
			r.request.Plan = preview.Plan
		case *r.asJSON:
			return r.printMessage(preview)
		default:
			r.printPreview(preview, picking)
			return nil
		}
	}
	r.request.Id = client.NewID()
	done, err := c.Rollback(ctx, *r.world, r.request)
	if client.Retryable(err) || err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w; it is applied wholly or not at all: look for %s in `coppice log --type rolled_back`", err, r.request.Id)
	} else if err != nil {
		return err
	}
	return r.printApplied(done)
}
