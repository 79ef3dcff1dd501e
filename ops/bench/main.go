// Bench measures Coppice beside PostgreSQL and Redis, each of which it starts on loopback. Run it with ./run.
package main

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
)

// bench is one run of the benchmark, on one build of ingest.
type bench struct {
	ctx context.Context
	*figures
	// name begins those measures that two builds both have.
	name   string
	ingest string
	// dir is on the disk that is measured.
	dir string
	// profiles is the folder for CPU profiles, if any are wanted.
	profiles string
	quick    bool
	forest   *forest
	// staged is the hash of its design, once a service has that.
	staged string
	// regrowAfter, if set, takes the place of treeRegrowth.
	regrowAfter float64
}

// options are the flags that the trials needn't know.
type options struct {
	only     []string
	rounds   int
	released string
	asJSON   bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := program.Run(ctx, newCommand(), os.Args[1:])
	stop()
	os.Exit(status)
}

func newCommand() *cobra.Command {
	b := &bench{name: "coppice", figures: newFigures()}
	var o options
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure Coppice beside PostgreSQL and Redis",
		Long: "Measure Coppice beside PostgreSQL and Redis.\n" +
			"The script ops/bench/run also takes --revision REV, and builds that for --released.",
		Example: "  ops/bench/run --quick --json\n" +
			"  ops/bench/run --quick --rounds 1 --only fleet_vs_postgres\n" +
			"  ops/bench/run --quick --only batched --profile profiles",
		RunE: func(cmd *cobra.Command, _ []string) error {
			b.ctx = cmd.Context()
			return b.run(o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&b.quick, "quick", false, "make fewer and shorter runs, and end within eight minutes")
	flags.BoolVar(&o.asJSON, "json", false, "print one JSON object")
	flags.StringSliceVar(&o.only, "only", nil,
		"run only what these `keys` need: ratios, measures, or parts such as rates, fleet and batched")
	flags.IntVar(&o.rounds, "rounds", 0, "run each part so many times, whatever that takes")
	flags.StringVar(&b.dir, "dir", "", "a `folder` on the disk to measure; the temporary one by default")
	flags.StringVar(&b.ingest, "ingest", "ingest", "the ingest `program`")
	flags.StringVar(&o.released, "released", "",
		"an earlier ingest `program`, to compare in the parts moment, removals, delay and cluster")
	flags.StringVar(&b.profiles, "profile", "", "write ingest's CPU profile of each timed stretch to this `folder`")
	return cmd
}

func (b *bench) run(o options) (err error) {
	if b.dir, err = os.MkdirTemp(b.dir, "coppice-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir) //nolint:errcheck // It is in the temporary folder.
	b.forest = newForest()
	builds := []*bench{b}
	if o.released != "" {
		released, err := b.ofRelease(o.released)
		if err != nil {
			return err
		}
		builds = append(builds, released)
	}
	parts, err := choose(b.parts(builds), o.only)
	if err != nil {
		return err
	}
	if err := b.runParts(parts, o.rounds); err != nil {
		return err
	}
	return b.print(o.asJSON)
}

// ofRelease returns the same run for an earlier program. That has a folder of its own, as it may not read today's files.
func (b *bench) ofRelease(ingest string) (*bench, error) {
	released := *b
	released.name = "released"
	released.ingest = ingest
	released.dir = filepath.Join(b.dir, released.name)
	released.profiles = ""
	if _, err := exec.LookPath(ingest); err != nil {
		return nil, program.Usagef("--released: %w", err)
	}
	return &released, os.Mkdir(released.dir, 0o700)
}

// either picks a size for a quick run, or for a full one.
func (b *bench) either(quick, full int) int {
	if b.quick {
		return quick
	}
	return full
}
