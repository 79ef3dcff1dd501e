// Bench measures Coppice beside PostgreSQL and Redis, each of which it starts on loopback. Run it with ./run.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
)

// bench is one run of the benchmark.
type bench struct {
	ctx context.Context
	// dir is on the disk that is measured.
	dir, ingest string
	quick       bool
	forest      *forest
	// staged is the hash of its design, once a service has that.
	staged string
	// regrowAfter, if set, takes the place of treeRegrowth.
	regrowAfter float64
	// samples holds each measure's values, of which the median counts.
	samples map[string][]float64
	order   []string
}

// parts are what the benchmark is made of, by the names that --only takes.
var parts = []struct {
	name string
	run  func(*bench) error
}{{"history", (*bench).history}, {"latency", (*bench).latency}, {"memory", (*bench).memory}, {"rates", (*bench).rates}}

// ratios are the headline figures: each key, its two measures, and the bound to reach.
var ratios = []struct{ key, ours, theirs, reach string }{
	{"batched_vs_postgres", "coppice_batched_per_s", "postgres_batched_per_s", "≥ 4"},
	{"batched_vs_redis", "coppice_batched_per_s", "redis_batched_per_s", "≥ 2.5"},
	{"json_vs_postgres", "coppice_json_per_s", "postgres_batched_per_s", "≥ 1.5"},
	{"single_vs_postgres", "coppice_single_per_s", "postgres_single_per_s", "≥ 4"},
	{"worlds_1000_vs_16", "coppice_1000_worlds_per_s", "coppice_batched_per_s", "≥ 0.7"},
	{"disk_vs_postgres", "coppice_bytes_per_event", "postgres_bytes_per_event", "≤ 0.2"},
	{"replay_vs_ingest", "coppice_replay_per_s", "coppice_batched_per_s", "≥ 3"},
	{"restart_10x", "restart_long_history_s", "restart_short_history_s", "≤ 1.5"},
	{"rate_10x", "long_history_per_s", "short_history_per_s", "≥ 0.85"},
}

func main() {
	b, asJSON, only := &bench{samples: map[string][]float64{}}, false, []string(nil)
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Measure Coppice beside PostgreSQL and Redis",
		Example: "  ops/bench/run --quick --json",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if b.dir, err = os.MkdirTemp(b.dir, "coppice-bench-"); err != nil {
				return err
			}
			defer os.RemoveAll(b.dir) //nolint:errcheck // It is in the temporary folder.
			b.ctx, b.forest = cmd.Context(), newForest()
			for _, part := range parts {
				if err == nil && (len(only) == 0 || slices.Contains(only, part.name)) {
					err = part.run(b)
				}
			}
			if err == nil && slices.Contains(only, "batched") {
				err = b.batchedAlone()
			}
			if err != nil {
				return err
			}
			return b.print(asJSON)
		},
	}
	cmd.Flags().BoolVar(&b.quick, "quick", false, "make fewer and shorter runs, and end within five minutes")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().StringSliceVar(&only, "only", nil, "run only these `parts`: history, latency, memory, rates; or batched, for that rate of Coppice alone")
	cmd.Flags().StringVar(&b.dir, "dir", "", "a `folder` on the disk to measure; the temporary one by default")
	cmd.Flags().StringVar(&b.ingest, "ingest", "ingest", "the ingest `program`")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := program.Run(ctx, cmd, os.Args[1:])
	stop()
	os.Exit(status)
}

// either picks a size for a quick run, or for a full one.
func (b *bench) either(quick, full int) int {
	if b.quick {
		return quick
	}
	return full
}

var began = time.Now()

func (b *bench) note(measure string, value float64) {
	if b.samples[measure] == nil {
		b.order = append(b.order, measure)
	}
	b.samples[measure] = append(b.samples[measure], value)
	fmt.Fprintf(os.Stderr, "%4.0f s  %s %.6g\n", time.Since(began).Seconds(), measure, value)
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func (b *bench) print(asJSON bool) error {
	figures, table := map[string]float64{}, tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	rows := []string{"MEASURE\tMEDIAN\tLEAST\tMOST"}
	for _, measure := range b.order {
		values := b.samples[measure]
		figures[measure] = quantile(values, 0.5)
		rows = append(rows, fmt.Sprintf("%s\t%.6g\t%.6g\t%.6g", measure, figures[measure], slices.Min(values), slices.Max(values)))
	}
	rows = append(rows, "", "RATIO\tIS\tTO REACH")
	for _, ratio := range ratios {
		if figures[ratio.ours] > 0 && figures[ratio.theirs] > 0 {
			figures[ratio.key] = figures[ratio.ours] / figures[ratio.theirs]
			rows = append(rows, fmt.Sprintf("%s\t%.2f\t%s", ratio.key, figures[ratio.key], ratio.reach))
		}
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(figures)
	}
	fmt.Fprintln(table, strings.Join(rows, "\n"))
	return table.Flush()
}
