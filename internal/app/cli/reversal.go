package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// noReason is what the log holds if the operator gave none.
const noReason = "no reason given"

// reversal is what rollback, revert and undo share.
type reversal struct {
	*app
	line            *commandLine
	world, operator *string
	asJSON          *bool
	apply, force    bool
	reason, plan    string
	// moment is set for a revert, and says in words what it returns to.
	moment string
	// isCopy is set if that is a moment of another world.
	isCopy bool
}

// reversalFlags takes the flag --world from its caller, since only some commands can have several.
func (a *app) reversalFlags(cmd *cobra.Command, world *string) *reversal {
	r := &reversal{app: a, world: world, operator: operatorFlag(cmd), asJSON: jsonFlag(cmd)}
	cmd.Flags().BoolVar(&r.apply, "apply", false, "make the changes")
	cmd.Flags().BoolVar(&r.force, "force", false, "also undo what someone else has changed since")
	cmd.Flags().StringVar(&r.reason, "reason", noReason, "why, as `TEXT` for the log")
	cmd.Flags().StringVar(&r.plan, "plan", "", "with --apply: apply the earlier preview that printed this `TOKEN`")
	return r
}

// open checks the shared flags, and only then connects.
func (r *reversal) open(ctx context.Context) (*client.Client, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	return r.connectForLong(ctx, *r.world)
}

func (r *reversal) check() (err error) {
	switch planned := r.line.typed["plan"]; {
	case planned && !r.apply:
		return program.Usagef("--plan goes with --apply")
	case planned && r.plan == "":
		return program.Usagef("--plan is empty; give the token that the preview printed")
	}
	*r.operator, err = operatorName(*r.operator)
	return cmp.Or(err, checkNames("--reason", r.reason))
}

// asker sends a repair's request. Without a plan and an id, that is for a preview.
type asker func(plan, id string) (*events.Rollback, error)

// run previews, applies or does both. picking are the arguments that say what to repair.
func (r *reversal) run(ctx context.Context, picking []string, ask asker) error {
	if r.plan == "" {
		preview, err := ask("", "")
		if err != nil {
			return err
		}
		if !r.apply || preview.ChangeCount == 0 {
			return r.printPreview(preview, picking)
		}
		r.plan = preview.Plan
	}
	id := client.NewID()
	done, err := ask(r.plan, id)
	if client.Retryable(err) || err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w; it is applied wholly or not at all: look for %s in `coppice log --type rolled_back`", err, id)
	}
	if err != nil {
		return err
	}
	return r.printApplied(done)
}
