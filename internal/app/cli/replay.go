package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/app/cli/replay"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// slowestSpeed keeps the longest wait within a time.Duration.
const slowestSpeed = 0.1

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Play a stretch of history into another world",
		Long: `Play what came after a moment into another world, which is forked from that moment
unless it exists. That world decides regrowth, resets and triggers by its own rules.

` + momentHelp,
		Example: `  coppice replay --world demo --from "2h ago" --to demo-bug --speed 60`,
	}
	world, asJSON, operator, dates := requireWorld(cmd), jsonFlag(cmd), operatorFlag(cmd), a.zoneFlag(cmd)
	target := requireTarget(cmd, "the world to play into")
	from := cmd.Flags().String("from", "", "play what came after this `MOMENT` (required)")
	until := cmd.Flags().String("until", "time:now", "stop at this `MOMENT`")
	speed := cmd.Flags().String("speed", "max", "`N` times as fast as it happened, or max")
	requireFlags(cmd, "from")
	cmd.Flag("until").DefValue = "now"
	line := watchCommandLine(cmd, takes(), "to")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		pace, errSpeed := paceOf(*speed)
		name, err := operatorName(*operator)
		if err = cmp.Or(errSpeed, err, line.refuseVariables()); err != nil {
			return err
		}
		if *target == *world {
			return program.Usagef("--to names the world itself; replay into another")
		}
		c, seqs, err := a.connectAt(ctx, dates, *world, typedMoment{"--from", *from}, typedMoment{"--until", *until})
		if err != nil {
			return err
		}
		if seqs[1] < seqs[0] {
			return fmt.Errorf("--until is seq %d, before --from at seq %d; swap them", seqs[1], seqs[0])
		}
		forked, err := a.forkForReplay(ctx, c, *world, seqs, *target, name)
		if err != nil {
			return err
		}
		if !forked {
			a.remarkf("%s exists, and is played into as it stands", *target)
		}
		c.Patience = max(c.Patience, a.patience)
		advance, done := a.progress("replaying", int64(seqs[1]-seqs[0]))
		report, err := replay.Play(ctx, c, replay.Stretch{Source: *world, From: seqs[0], Until: seqs[1], Target: *target, Pace: pace, Advance: advance})
		done()
		a.warnOfReplay(report)
		switch {
		case err != nil:
			return fmt.Errorf("%w; %s is played through seq %d", err, *world, report.Through)
		case *asJSON:
			return a.printSummary(report)
		}
		a.printf("played %s into %s, which is at seq %d; %d more it derives by itself", count(report.Played, "event"), *target, report.Seq, report.Derived)
		return nil
	}
	return cmd
}

// forkForReplay makes the target unless it exists, and then moves the start in seqs to where it was forked.
func (a *app) forkForReplay(
	ctx context.Context, c *client.Client, world string, seqs []uint64, target, operator string,
) (bool, error) {
	fork, err := replay.Fork(ctx, c, world, seqs[0], seqs[1])
	if err != nil {
		return false, err
	}
	receipt, err := a.fork(ctx, c, fork, target, operator)
	if receipt == nil || err != nil {
		return false, err
	}
	seqs[0] = fork.AtSeq
	a.remarkf("forked %s at seq %d as %s", world, fork.AtSeq, target)
	return true, nil
}

func (a *app) warnOfReplay(report replay.Report) {
	for _, lost := range report.Lost {
		a.warnf("not carried over: %s (%s, first at seq %d)", lost.What, count(lost.Count, "time"), lost.FirstSeq)
	}
	for _, issue := range report.Issues {
		a.warnf("%s (%s, first at seq %d): %s", issue.What, count(issue.Count, "time"), issue.FirstSeq, issue.Message)
	}
	if len(report.Differing) > 0 {
		a.warnf("the worlds end in different states, in %s; "+
			"compare them with `coppice show`, or replay from an earlier moment",
			strings.Join(report.Differing, ", "))
	}
}

// paceOf returns nil for no pauses at all.
func paceOf(speed string) (func(context.Context, time.Duration) error, error) {
	if speed == "max" {
		return nil, nil
	}
	factor, err := strconv.ParseFloat(speed, 64)
	if err != nil || math.IsNaN(factor) || factor < slowestSpeed {
		return nil, program.Usagef("--speed %q is not a speed; give max, or a number from %g, such as 60 for a minute a second", speed, slowestSpeed)
	}
	var began time.Time
	return func(ctx context.Context, elapsed time.Duration) error {
		if began.IsZero() {
			began = time.Now()
		}
		select {
		case <-time.After(time.Until(began.Add(time.Duration(float64(elapsed) / factor)))):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}, nil
}
