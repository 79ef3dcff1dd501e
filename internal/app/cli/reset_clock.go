package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
)

func (a *app) resetClockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset-clock --data DIR",
		Short: "Bring back the times that a wrong clock left in the future",
		Long: `Have worlds take writes again after a clock that was ahead trimmed or deleted them. Stop ingest
first, and set this machine's clock right. Without --apply, reset-clock only says what it would do.`,
		Example: "  coppice reset-clock --data /var/lib/coppice --apply",
	}
	dir := dataFlag(cmd)
	asJSON := jsonFlag(cmd)
	var resetting repair.Resetting
	cmd.Flags().BoolVar(&resetting.Apply, "apply", false, "change the folder")
	cmd.Flags().BoolVar(&resetting.Fold, "fold", false, "also trim all history of the worlds whose events are ahead")
	requireFlags(cmd, "data")
	line := watchCommandLine(cmd, takes(), "fold")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := line.refuseVariables(); err != nil {
			return err
		}
		resetting.Now = time.Now()
		resets, err := repair.ResetClock(cmd.Context(), *dir, resetting)
		if err != nil {
			return store.WithRemedy(err)
		}
		if *asJSON {
			return a.printSummary(map[string][]repair.Reset{"worlds": append([]repair.Reset{}, resets...)})
		}
		a.remarkf("this machine's clock says %s", resetting.Now.UTC().Format(time.RFC3339))
		if len(resets) == 0 {
			a.printf("no world's times are ahead")
		}
		for _, reset := range resets {
			a.printReset(reset)
		}
		return nil
	}
	return cmd
}

func (a *app) printReset(reset repair.Reset) {
	subject := reset.World + ":"
	if !reset.Applied {
		subject += " with --apply,"
	}
	if reset.Unbarred {
		a.printf("%s it takes writes again", subject)
	}
	latest := clock.Format(reset.Latest)
	events := count(int(reset.Folded), "event")
	switch {
	case reset.StillAhead:
		a.printf("%s: new events get wrong times until %s; --fold ends that, and trims all its history",
			reset.World, latest)
	case reset.Latest.After(time.Now()):
		a.printf("%s its time goes back from %s to now, at the cost of %s", subject, latest, events)
	}
}
