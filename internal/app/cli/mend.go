package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/inspect"
)

// mendSummary has a seq once the mend is applied.
type mendSummary struct {
	inspect.Mend
	PreviewedSeq uint64 `json:"previewed_seq,string"`
	Applied      bool   `json:"applied"`
	Seq          uint64 `json:"seq,string,omitempty"`
}

func (a *app) mendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mend",
		Short: "Set or drop values of an actor or a player, or mend one record in a slot",
		Long: `Set or drop named values of one actor or one player, while the world runs. With --slot,
do that in the slot and leave the present alone. There it also takes an instance's
record, and can drop a whole record. Name things as "coppice show" lists them today.

Without --apply, mend only shows each value before and after.`,
		Example: `  coppice mend --world demo --level Forest --actor Chest --set gold=50 --reason "ticket 812"
  coppice mend --world demo --player ann --set-text title=Mayor --drop curse --reason "ticket 813"
  coppice mend --world demo --slot autosave_1 --level Forest --actor Boulder --drop-record --reason "ticket 814"`,
	}
	name := requireWorld(cmd)
	asJSON := jsonFlag(cmd)
	operator := operatorFlag(cmd)
	flags := newMendFlags(cmd)
	previewed := cmd.Flags().Uint64("previewed", 0, "refuse if what the preview at this `SEQ` saw has changed")
	apply := cmd.Flags().Bool("apply", false, "make the change")
	line := watchCommandLine(cmd, takes(), slices.Concat(mendFlagNames, []string{"previewed"})...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		event, err := flags.event()
		if err := cmp.Or(line.refuseVariables(), err); err != nil {
			return err
		}
		if cmd.Flags().Changed("previewed") && *previewed == 0 {
			return program.Usagef("--previewed is 0; give the seq that the preview printed, or leave the flag out")
		}
		opened, err := a.openAction(ctx, *name, *previewed, *operator, event)
		if err != nil {
			return err
		}
		c, w := opened.client, opened.state
		mend, guarded, err := inspect.PreviewMend(w, opened.history, event)
		if err != nil || flags.mend.OfPlayer != "" { // Any player can be given a record, so a wrong name is no error.
			a.warnOfUnknownNames(ctx, c, *name, flags.names())
		}
		if err != nil {
			return err
		}
		a.warnOfMend(mend)
		summary := mendSummary{Mend: mend, PreviewedSeq: w.Seq, Applied: *apply && !mend.ChangesNothing()}
		if summary.Applied {
			c.Patience = max(c.Patience, a.patience)
			summary.Seq, err = sendMend(ctx, c, *name, mendBatch(w, opened.operator, guarded))
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printSummary(summary)
		}
		a.printMend(flags.subject(), summary)
		if !summary.Applied && !mend.ChangesNothing() {
			args := slices.Concat(flags.arguments(), line.given("reason", "operator"))
			args = append(args, "--previewed", fmt.Sprint(w.Seq), "--apply")
			a.printf("to apply just this:")
			a.printf("  %s", line.again(*name, args...))
		}
		return nil
	}
	return cmd
}

// mendBatch is refused once the names that a mend uses may mean something else than in w.
func mendBatch(w *world.World, operator string, mend *events.Event) *events.Batch {
	batch := &events.Batch{Shard: operator, Design: w.Manifest.Hash().String(), Events: []*events.Event{mend}}
	if mend.GetSlotMended() == nil { // A load or a rewind changes no slot.
		batch.Epoch = &w.Epoch
	}
	return batch
}

// sendMend returns the world's seq after the mend.
func sendMend(ctx context.Context, c *client.Client, name string, batch *events.Batch) (uint64, error) {
	const again = "nothing was mended, so preview again"
	receipt, err := c.Write(ctx, name, batch)
	switch {
	case client.HasCode(err, events.StaleEpoch):
		return 0, errors.New("the world's state was replaced after the preview; " + again)
	case client.HasCode(err, events.DesignMismatch):
		return 0, errors.New("the world got a new design after the preview; " + again)
	case err != nil:
		return 0, err
	}
	for _, issue := range receipt.Issues {
		switch {
		case issue.Code == events.Unexpected:
			return 0, errors.New("a value was changed after the preview; " + again)
		case !issue.GetApplied():
			return 0, errors.New(describeIssue(issue))
		}
	}
	return receipt.Seq, nil
}
