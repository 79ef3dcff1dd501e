package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
)

// The commands in this file work on a data folder that no service has open.

func dataFlag(cmd *cobra.Command) *string { return cmd.Flags().String("data", "", "the data `FOLDER`") }

func (a *app) printReport(report *repair.Report, asJSON bool, verdict string) error {
	if asJSON {
		return a.printSummary(report)
	}
	for _, world := range report.Rebuilt {
		a.printf("rebuilt the snapshots of %s from its log", world)
	}
	a.printf("%s: %s, %s, %s", verdict, count(report.Worlds, "world"), count(int(report.Events), "event"), count(report.Snapshots, "snapshot"))
	return nil
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify {--data DIR | FILE... | PLACE}",
		Short: "Check a data folder, or backups",
		Long: `Check every checksum, each world's hash chain, and each snapshot against a replay of the log.
Stop ingest first, or verify a backup, which is restored to a temporary folder for that.`,
		Example: `  coppice verify --data /var/lib/coppice
  coppice verify sunday.backup monday.backup
  coppice verify s3://backups/coppice`,
		Args: cobra.ArbitraryArgs,
	}
	dir, asJSON := dataFlag(cmd), jsonFlag(cmd)
	mend := cmd.Flags().Bool("repair", false, "rebuild bad snapshots from the log")
	cmd.RunE = func(cmd *cobra.Command, files []string) (err error) {
		progress, done := a.progress("verifying", -1)
		defer done()
		var report *repair.Report
		switch {
		case len(files) > 0:
			scratch, failed := os.MkdirTemp("", "coppice-verify-")
			if failed != nil {
				return failed
			}
			defer os.RemoveAll(scratch) //nolint:errcheck // It is in the temporary folder.
			restoring := repair.Restoring{Files: files, Progress: progress, Unmarked: true}
			release, failed := a.findPieces(cmd.Context(), &restoring)
			if failed != nil {
				return failed
			}
			defer release()
			report, err = repair.Restore(cmd.Context(), scratch, restoring)
		case *dir == "":
			return program.Usagef("give --data, or the files of a backup")
		default:
			if report, err = repair.Verify(cmd.Context(), *dir, *mend, progress); errors.Is(err, repair.ErrSnapshot) {
				err = fmt.Errorf("%w; rebuild it with --repair", err)
			} else {
				err = store.WithRemedy(err)
			}
		}
		if err != nil {
			return err
		}
		return a.printReport(report, *asJSON, "sound")
	}
	return cmd
}

func (a *app) salvageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "salvage --data DIR --to DIR",
		Short:   "Copy what is sound in a damaged data folder to a new one",
		Long:    "Copy each world of a damaged data folder, up to its first fault, to a new folder, and say what is missing.\nThe damaged folder is only read.",
		Example: "  coppice salvage --data /var/lib/coppice --to /var/lib/coppice-saved",
	}
	dir, asJSON := dataFlag(cmd), jsonFlag(cmd)
	to := cmd.Flags().String("to", "", "the new `FOLDER`")
	requireFlags(cmd, "data", "to")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		progress, done := a.progress("salvaging", -1)
		defer done()
		saved, err := repair.Salvage(cmd.Context(), *dir, *to, progress)
		if err != nil {
			return err
		} else if *asJSON {
			return a.printSummary(saved)
		}
		for _, loss := range saved.Losses {
			a.printf("%s: seq %d to %d are missing (%s)", loss.World, loss.Kept+1, loss.Had, loss.Cause)
		}
		a.remarkf("if the end of the log was destroyed, nothing tells of its events: compare the seqs with what your shards last saw")
		return a.printReport(&saved.Report, false, "saved to "+*to+", and verified")
	}
	return cmd
}
