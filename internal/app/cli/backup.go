package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Back up a running service",
		Long:  "Back up a running service. The file holds all that was acknowledged before the command began.",
		Example: `  coppice backup sunday.backup
  coppice backup monday.backup --since sunday.backup`,
	}
	since := cmd.Flags().String("since", "", "hold only what has come since the backup in this `FILE`")
	force, asJSON := cmd.Flags().Bool("force", false, "replace the file if it exists"), jsonFlag(cmd)
	dir := cmd.Flags().String("data", "", "read this `FOLDER` of a stopped service, and ask no running one")
	cmd.MarkFlagsMutuallyExclusive("since", "data")
	line := watchCommandLine(cmd, takes("FILE"), "since", "data")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if line.typed["data"] { // The service's own COPPICE_DATA may well be set.
			return a.writeBackup(args[0], *force, *asJSON, func(out io.Writer) error { return repair.Dump(*dir, out) })
		}
		delete(line.typed, "data")
		var earlier []*stored.Begin
		if err = line.refuseVariables(); err == nil && *since != "" {
			if earlier, err = repair.Begins(*since); err == nil && (earlier[0].World != "" || sameFile(*since, args[0])) {
				err = program.Usagef("--since %s: name an earlier backup of the whole service, in a file of its own", *since)
			}
		}
		if err != nil {
			return err
		}
		return a.backup(cmd.Context(), bus.NoWorld, args[0], earlier, *force, *asJSON)
	}
	return cmd
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// byteCounter counts the bytes that pass.
type byteCounter struct {
	advance func(int)
	bytes   program.Size
}

func (t *byteCounter) Write(data []byte) (int, error) {
	t.advance(len(data))
	t.bytes += program.Size(len(data))
	return len(data), nil
}

func (a *app) backup(ctx context.Context, world, path string, earlier []*stored.Begin, force, asJSON bool) error {
	c, err := a.connectForLong(ctx, world)
	if err != nil {
		return err
	}
	return a.writeBackup(path, force, asJSON, func(out io.Writer) (err error) {
		for n, partitions := uint32(0), uint32(1); n < partitions && err == nil; n++ {
			request := &events.BackupRequest{Partition: n}
			if int(n) < len(earlier) {
				request.Since = earlier[n].Mark
			}
			if partitions, err = c.Backup(ctx, world, request, out); world != bus.NoWorld {
				break
			}
		}
		return err
	})
}

// writeBackup checks the bytes as they come, so a file that appears is sound.
func (a *app) writeBackup(path string, force, asJSON bool, dump func(io.Writer) error) error {
	advance, done := a.progress("backing up", -1)
	defer done()
	passed := &byteCounter{advance: advance}
	err := a.writeFile(path, 0o600, force, func(file io.Writer) error {
		in, out := io.Pipe()
		go func() { out.CloseWithError(dump(out)) }()
		_, err := store.CheckArchive(io.TeeReader(in, io.MultiWriter(file, passed)))
		return errors.Join(err, in.Close())
	})
	switch {
	case err != nil || path == "-":
		return err
	case asJSON:
		return a.printSummary(struct {
			File  string `json:"file"`
			Bytes int64  `json:"bytes"`
		}{path, int64(passed.bytes)})
	}
	a.printf("wrote %s to %s, and checked it", &passed.bytes, path)
	return nil
}

func someFiles(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("give FILE or PLACE")
	}
	return nil
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore {FILE... | PLACE} --data DIR",
		Short: "Make a data folder from backups",
		Long: `Make a data folder from a whole backup and any that went on from it, and verify it. No service is needed.
A PLACE is the folder or the s3://BUCKET/PREFIX that ingest's --backup-to had.`,
		Example: `  coppice restore sunday.backup monday.backup --data restored
  coppice restore s3://backups/coppice --data restored
  coppice restore sunday.backup --data restored --until "2030-01-31 18:00"`,
	}
	dir, asJSON, dates := dataFlag(cmd), jsonFlag(cmd), a.zoneFlag(cmd)
	until := cmd.Flags().String("until", "", "leave out what came after this `TIME`")
	partitions := cmd.Flags().Int("partitions", 0, "make the folder of a new cluster's first node, with so many partitions")
	line := watchCommandLine(cmd, someFiles, "until")
	one := a.worldRestoreFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		isOfOne, err := one.isWanted()
		if err != nil {
			return err
		}
		restoring := repair.Restoring{Files: args, Source: sourceOf(args)}
		if err := one.sign(&restoring); err != nil {
			return err
		}
		if err = line.refuseVariables(); err == nil && *until != "" {
			restoring.Until, err = dates.time("--until", *until)
		}
		if err != nil {
			return err
		}
		release, err := a.findPieces(cmd.Context(), &restoring)
		if err != nil {
			return err
		}
		defer release()
		var done func()
		restoring.Progress, done = a.progress("verifying", -1)
		defer done()
		if isOfOne {
			return one.run(cmd.Context(), restoring, *asJSON)
		}
		var report *repair.Report
		switch {
		case *partitions < 0 || *partitions > store.MostPartitions:
			err = program.Usagef("--partitions is %d; give 1 to %d", *partitions, store.MostPartitions)
		case *partitions > 0:
			report, err = repair.Seed(cmd.Context(), *dir, *partitions, restoring)
		default:
			report, err = repair.Restore(cmd.Context(), *dir, restoring)
		}
		if err != nil {
			return err
		}
		for _, world := range report.WrongTimes {
			a.warnOfEarlyCut(world)
		}
		if *until != "" && report.Worlds == 0 {
			return fmt.Errorf("the backups have no world at %s; remove %s, which is empty, and give a later --until",
				restoring.Until.Format(time.RFC3339), *dir)
		}
		when := ""
		if *until != "" && restoring.Until.Before(time.Now()) {
			when = fmt.Sprintf(", as of %s", restoring.Until.Format(time.RFC3339Nano))
		}
		return a.printReport(report, *asJSON, "restored to "+*dir+when+", and verified")
	}
	return cmd
}
