package cli

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// shrinking is what a shrink did, or would do, in bytes.
type shrinking struct {
	Before  int64 `json:"before"`
	After   int64 `json:"after"`
	Applied bool  `json:"applied"`
	// Freed is of unused designs, and WithinGrace is of those that stay for now.
	Freed       int64 `json:"freed,omitempty"`
	WithinGrace int64 `json:"within_grace,omitempty"`
}

func (a *app) shrinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shrink --data DIR",
		Short: "Give a data file's free space back to the disk",
		Long: `Rewrite a data file without its free space, and without the designs that were found unused a day ago.
Stop ingest first; the disk needs room for the copy. Without --apply, shrink only says what it would gain.`,
		Example: "  coppice shrink --data /var/lib/coppice --apply",
	}
	dir := dataFlag(cmd)
	asJSON := jsonFlag(cmd)
	apply := cmd.Flags().Bool("apply", false, "rewrite the file")
	noGrace := cmd.Flags().Bool("no-grace", false, "free every unused design now, however lately it was staged")
	requireFlags(cmd, "data")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		inCluster, err := isPartition(*dir)
		if err != nil {
			return err
		}
		if inCluster && *noGrace {
			return program.Usagef("--no-grace would leave this node without designs that its peers have; a cluster frees them a day after a trim")
		}
		s, err := store.OpenExisting(*dir, !*apply)
		if err != nil {
			return err
		}
		result := shrinking{Applied: *apply}
		// Measured first, since the sweep's commit can make the file grow.
		result.Before, _, err = s.Sizes()
		if err == nil && !inCluster {
			a.sweep(cmd.Context(), s, *noGrace, &result)
		}
		if err == nil {
			err = shrink(cmd.Context(), s, &result)
		}
		if err := errors.Join(store.WithRemedy(err), s.Close()); err != nil {
			return err
		}
		if *asJSON {
			return a.printSummary(result)
		}
		a.printShrinking(result)
		return nil
	}
	return cmd
}

func isPartition(dir string) (bool, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false, err
	}
	marker, err := store.ReadMarker(filepath.Dir(dir))
	return marker != nil, err
}

// sweep frees unused designs. If it can't, the file is still worth shrinking.
func (a *app) sweep(ctx context.Context, s *store.Store, noGrace bool, result *shrinking) {
	commit := func(marking *stored.Marking) error {
		if !result.Applied {
			return nil
		}
		run := s.NewRun("")
		run.ChangeMarks(marking.Changes...)
		return s.Commit([]*store.Run{run})
	}
	now := time.Now()
	sweep := history.Sweep{Now: now, Due: now.Add(-history.Grace), WithoutGrace: noGrace, Commit: commit}
	swept, err := history.New(s, slog.New(slog.DiscardHandler)).Sweep(ctx, sweep)
	if err != nil {
		a.warnf("unused designs stay: %v", store.WithRemedy(err))
	}
	if swept.Unfinished {
		a.warnf("more designs are unused than one run can mark; run shrink again, or with --no-grace")
	}
	result.Freed = swept.Freed
	result.WithinGrace = swept.Waiting
}

func shrink(ctx context.Context, s *store.Store, result *shrinking) (err error) {
	if result.Applied {
		result.After, err = s.Shrink(ctx)
		return err
	}
	_, used, err := s.Sizes()
	result.After = used - result.Freed
	return err
}

func (a *app) printShrinking(result shrinking) {
	size := func(bytes int64) *program.Size { return new(program.Size(bytes)) }
	if result.Applied {
		a.printf("the file had %s, and has %s", size(result.Before), size(result.After))
	} else {
		a.printf("the file has %s: with --apply, it would have about %s", size(result.Before), size(result.After))
	}
	if result.WithinGrace > 0 {
		a.remarkf("%s of unused designs stay for a day's grace; --no-grace frees them now", size(result.WithinGrace))
	}
}
