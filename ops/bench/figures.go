package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// ratio is a headline figure: its key, its two measures, and the bound to reach, if it has one.
type ratio struct{ key, ours, theirs, reach string }

var ratios = []ratio{
	{"batched_vs_postgres", "coppice_batched_per_s", "postgres_batched_per_s", "≥ 5"},
	{"batched_vs_redis", "coppice_batched_per_s", "redis_batched_per_s", "≥ 2.5"},
	{"batched_vs_redis_packed", "coppice_batched_per_s", "redis_packed_per_s", "≥ 1.5"},
	{"json_vs_postgres", "coppice_json_per_s", "postgres_batched_per_s", "≥ 3"},
	{"single_vs_postgres", "coppice_single_per_s", "postgres_single_per_s", "≥ 4"},
	{"feed_on_vs_postgres", "coppice_feed_on_per_s", "postgres_batched_per_s", "≥ 2.5"},
	{"fleet_vs_postgres", "coppice_fleet_per_s", "postgres_fleet_per_s", "≥ 4"},
	{"watchers_500_vs_0", "coppice_500_watchers_cpu_us", "coppice_0_watchers_cpu_us", "≤ 1.5"},
	{"p99_vs_postgres", "coppice_latency_p99_ms", "postgres_latency_p99_ms", "≤ 3"},
	{"disk_vs_postgres", "coppice_bytes_per_event", "postgres_bytes_per_event", "≤ 0.07"},
	{"worlds_1000_vs_16", "coppice_1000_worlds_per_s", "coppice_batched_per_s", "≥ 0.7"},
	{"replay_vs_ingest", "coppice_replay_per_s", "coppice_batched_per_s", "≥ 3"},
	{"restart_10x", "restart_long_history_s", "restart_short_history_s", "≤ 1.5"},
	{"rate_10x", "long_history_per_s", "short_history_per_s", "≥ 0.85"},
	{"moment_vs_released", "coppice_moment_ms", "released_moment_ms", "≤ 0.33"},
	{"removal_memory_vs_released", "coppice_bytes_per_removal", "released_bytes_per_removal", ""},
	{"delay_vs_released", "coppice_delay_p50_ms", "released_delay_p50_ms", ""},
	{"cluster_vs_released", "coppice_cluster_per_s", "released_cluster_per_s", ""},
}

// figures are what has been measured so far.
type figures struct {
	began time.Time
	// samples holds each measure's values, of which the median counts.
	samples map[string][]float64
	order   []string
}

func newFigures() *figures { return &figures{began: time.Now(), samples: map[string][]float64{}} }

func (f *figures) note(measure string, value float64) {
	if f.samples[measure] == nil {
		f.order = append(f.order, measure)
	}
	f.samples[measure] = append(f.samples[measure], value)
	fmt.Fprintf(os.Stderr, "%4.0f s  %s %.6g\n", time.Since(f.began).Seconds(), measure, value)
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

// median takes the mean of the middle two, or two rounds would always count as the higher.
func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (f *figures) print(asJSON bool) error {
	all := map[string]float64{}
	rows := []string{"MEASURE\tMEDIAN\tLEAST\tMOST"}
	for _, measure := range f.order {
		values := f.samples[measure]
		all[measure] = median(values)
		row := fmt.Sprintf("%s\t%.6g\t%.6g\t%.6g", measure, all[measure], slices.Min(values), slices.Max(values))
		rows = append(rows, row)
	}
	rows = append(rows, "", "RATIO\tIS\tTO REACH")
	for _, r := range ratios {
		if all[r.ours] > 0 && all[r.theirs] > 0 {
			all[r.key] = all[r.ours] / all[r.theirs]
			rows = append(rows, fmt.Sprintf("%s\t%.3g\t%s", r.key, all[r.key], r.reach))
		}
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(all)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(rows, "\n"))
	return table.Flush()
}
