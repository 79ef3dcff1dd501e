package main

import (
	"slices"
	"testing"
)

func chosen(t *testing.T, quick bool, keys ...string) (trials []trial) {
	t.Helper()
	b := &bench{name: "coppice", quick: quick}
	parts, err := choose(b.parts([]*bench{b, {name: "released"}}), keys)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range parts {
		trials = append(trials, p.trials...)
	}
	return trials
}

func TestEveryRatioHasItsTwoMeasures(t *testing.T) {
	for _, quick := range []bool{true, false} {
		for _, r := range ratios {
			for _, keys := range [][]string{nil, {r.key}} {
				var measures []string
				for _, one := range chosen(t, quick, keys...) {
					measures = append(measures, one.measures...)
				}
				if !slices.Contains(measures, r.ours) || !slices.Contains(measures, r.theirs) {
					t.Errorf("quick %t, only %v: %s has no trial for one of its measures", quick, keys, r.key)
				}
			}
		}
	}
}

func TestOnlyRunsNothingElse(t *testing.T) {
	for key, want := range map[string]int{"batched": 1, "coppice_batched_per_s": 1, "json_vs_postgres": 2, "fleet": 2} {
		if got := len(chosen(t, true, key)); got != want {
			t.Errorf("%s has %d trials, want %d", key, got, want)
		}
	}
	b := new(bench)
	if _, err := choose(b.parts(nil), []string{"flete"}); err == nil {
		t.Error("an unknown key was taken")
	}
}
