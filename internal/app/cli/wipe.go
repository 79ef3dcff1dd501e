package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/inspect"
)

// wipeSummary has a seq and an epoch once the wipe is applied. Its records are all on side A.
type wipeSummary struct {
	FromSeq uint64            `json:"from_seq,string"`
	Records []inspect.DiffRow `json:"records"`
	Applied bool              `json:"applied"`
	Seq     uint64            `json:"seq,string,omitempty"`
	Epoch   uint64            `json:"epoch,string,omitempty"`
}

// wiping is one run of wipe.
type wiping struct {
	client        *client.Client
	operator      string
	apply, asJSON bool
}

func (a *app) wipeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wipe",
		Short: "Start a world again as it is designed",
		Long: `Drop every record of a world, those of its players too, and set its play time to 0. Its rules,
designs, slots and history stay, and every shard loads again. Without --apply, wipe only counts what would go.`,
		Example: "  coppice wipe --world demo\n  coppice wipe --world eu-1 --world eu-2 --apply",
	}
	var w wiping
	worlds := realmFlags(cmd)
	operator := operatorFlag(cmd)
	asJSON := jsonFlag(cmd)
	cmd.Flags().BoolVar(&w.apply, "apply", false, "wipe")
	line := watchCommandLine(cmd, takes())

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		w.asJSON = *asJSON
		if w.operator, err = operatorName(*operator); err != nil {
			return err
		}
		var names []string
		if w.client, names, err = worlds.open(ctx, a); err != nil {
			return err
		}
		if worlds.one() != "" {
			return w.wipe(ctx, a, worlds.one())
		}
		done := a.eachWorld(ctx, names, func(in *app, world string) (bool, error) { return true, w.wipe(ctx, in, world) })
		again := slices.Concat(done.remaining(w.apply), line.given("operator"), []string{"--apply"})
		return a.report(done, w.apply, w.asJSON, line.spell(again))
	}
	return cmd
}

func (w wiping) wipe(ctx context.Context, a *app, world string) error {
	now, err := head(ctx, w.client, world)
	if err != nil {
		return err
	}
	state, err := w.client.State(ctx, world, &events.StateRequest{AtSeq: &now.Seq, WithAllPlayers: true})
	if err != nil {
		return err
	}
	lost, err := inspect.Diff(state, new(events.State))
	if err != nil {
		return err
	}
	summary := wipeSummary{FromSeq: now.Seq, Records: lost.Summary(), Applied: w.apply}
	if w.apply {
		event := &events.Event{Body: &events.Event_WorldWiped{WorldWiped: new(events.WorldWiped)}}
		receipt, err := a.act(ctx, w.client, world, w.operator, now.Epoch, event)
		if err != nil {
			return err
		}
		summary.Seq = receipt.Seq
		summary.Epoch = receipt.Epoch
	}
	if w.asJSON {
		return a.printSummary(summary)
	}
	a.printWipe(world, summary)
	return nil
}

func (a *app) printWipe(world string, s wipeSummary) {
	total := 0
	rows := [][]string{{"LEVEL", "RECORDS", "COUNT"}}
	for _, row := range s.Records {
		total += row.OnlyA
		rows = append(rows, []string{word(cmp.Or(row.Level, "-")), row.Kind, strconv.Itoa(row.OnlyA)})
	}
	if s.Applied {
		a.printf("wiped %s, with %s; it is at seq %d, in epoch %d", world, count(total, "record"), s.Seq, s.Epoch)
	} else {
		a.printf("with --apply, %s would lose %s, and its clocks would begin again", world, count(total, "record"))
	}
	if total > 0 {
		a.printTable(rows)
	}
	if s.Applied {
		a.printf("to reverse this:")
		a.printf("  coppice rewind --world %s --to seq:%d --apply", world, s.FromSeq)
	}
}
