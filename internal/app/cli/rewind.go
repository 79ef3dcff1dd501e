package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/inspect"
)

// rewindSummary has a seq and an epoch once the rewind is applied. Side A of its records is the present.
type rewindSummary struct {
	FromSeq uint64            `json:"from_seq,string"`
	ToSeq   uint64            `json:"to_seq,string"`
	Records []inspect.DiffRow `json:"records"`
	Applied bool              `json:"applied"`
	Seq     uint64            `json:"seq,string,omitempty"`
	Epoch   uint64            `json:"epoch,string,omitempty"`
}

func (a *app) rewindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rewind",
		Short: "Return a whole world to an earlier moment",
		Long: `Return a world's state and clocks to a moment, as loading a slot saved then would.
History stays, and every shard loads again. Without --apply, rewind only counts what differs.

` + momentHelp,
		Example: `  coppice rewind --world demo --to "2030-01-31 18:00" --reason "bad patch" --apply`,
	}
	world, asJSON, operator, dates := requireWorld(cmd), jsonFlag(cmd), operatorFlag(cmd), a.zoneFlag(cmd)
	to := cmd.Flags().String("to", "", "the `MOMENT` to return to (required)")
	reason := cmd.Flags().String("reason", noReason, "why, as `TEXT` for the log")
	apply := cmd.Flags().Bool("apply", false, "rewind the world")
	requireFlags(cmd, "to")
	line := watchCommandLine(cmd, takes(), "to")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		name, err := operatorName(*operator)
		if err = cmp.Or(err, line.refuseVariables(), checkNames("--reason", *reason)); err != nil {
			return err
		}
		c, seqs, err := a.connectAt(ctx, dates, *world, typedMoment{"--to", *to}, typedMoment{text: "time:now"})
		if err != nil {
			return err
		}
		d, err := differenceBetween(ctx, c, *world, nil, seqs[1], seqs[0])
		if err != nil {
			return err
		}
		if d.OnlyA.Design != d.OnlyB.Design {
			a.warnf("the design has changed since: a rewind keeps today's, and matches the earlier records to it")
		}
		summary := rewindSummary{FromSeq: seqs[1], ToSeq: seqs[0], Records: d.Summary(), Applied: *apply && seqs[0] < seqs[1]}
		if summary.Applied {
			event := &events.Event{Body: &events.Event_WorldRewound{WorldRewound: &events.WorldRewound{ToSeq: summary.ToSeq, Reason: *reason}}}
			c.Patience = max(c.Patience, a.patience)
			receipt, err := a.act(ctx, c, *world, name, d.OnlyA.Epoch, event)
			if err != nil {
				return err
			}
			summary.Seq, summary.Epoch = receipt.Seq, receipt.Epoch
		}
		if *asJSON {
			return a.printSummary(summary)
		}
		a.printRewind(line, *world, d, summary)
		return nil
	}
	return cmd
}

func (a *app) printRewind(line *commandLine, world string, d inspect.Difference, s rewindSummary) {
	next, target := "to apply this:", s.ToSeq
	switch {
	case s.ToSeq == s.FromSeq:
		a.printf("nothing to rewind: %s is at seq %d", world, s.ToSeq)
		return
	case s.Applied:
		next, target = "to reverse this:", s.FromSeq
		a.printf("rewound %s to seq %d; it is at seq %d, in epoch %d", world, s.ToSeq, s.Seq, s.Epoch)
	default:
		a.printf("with --apply, %s would go back %s", world, count(int(s.FromSeq-s.ToSeq), "event"))
	}
	a.printf("now  %s", describeMoment(d.OnlyA))
	a.printf("then %s", describeMoment(d.OnlyB))
	rows := [][]string{{"LEVEL", "RECORDS", "ONLY NOW", "ONLY THEN"}}
	for _, row := range s.Records {
		rows = append(rows, []string{word(cmp.Or(row.Level, "-")), row.Kind, strconv.Itoa(row.OnlyA), strconv.Itoa(row.OnlyB)})
	}
	if len(s.Records) == 0 {
		rows = [][]string{{"their records are the same"}}
	}
	a.printTable(rows)
	a.printf("%s", next)
	a.printf("  %s", line.again(world, slices.Concat([]string{"--to", fmt.Sprint("seq:", target)}, line.given("reason", "operator"), []string{"--apply"})...))
}
