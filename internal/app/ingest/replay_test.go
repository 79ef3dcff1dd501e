package ingest_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func describe(state *events.State) []string {
	var lines []string
	first := func(values []float64) float64 { return append(values, 0)[0] }
	scale := func(i *events.InstanceState) float64 { return float64(append(i.Scale, 0)[0]) }
	for _, c := range state.Levels[0].Components {
		for _, i := range c.Removed {
			lines = append(lines, line("removed", i.At[0], int(i.Nth), i.GetRemovedAt()))
		}
		for _, i := range c.Added {
			lines = append(lines, line("added", i.At[0], int(i.Nth), scale(i)))
		}
		for _, i := range c.Changed {
			lines = append(lines, line("changed", i.At[0], int(i.Nth), scale(i), first(i.To)))
		}
		for _, i := range c.Unmatched {
			lines = append(lines, line("unmatched", i.At[0], int(i.Nth)))
		}
		for _, i := range c.Instances {
			lines = append(lines, line("listed", cmp.Or(first(i.To), i.At[0]), 0, max(scale(i), 1)))
		}
		if c.WholeList {
			lines = append(lines, "whole")
		}
	}
	return lines
}

func stateOf(t *testing.T, s *servicetest.Service, world string, atSeq *uint64) *events.State {
	t.Helper()
	state, err := s.Client.State(t.Context(), world, &events.StateRequest{Level: "Forest", AtSeq: atSeq})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// I1 to I6, I8, I10, U1, U7, G3, V2: however the service is run, it agrees with
// the model after each batch, and again when it looks back from its files.
func TestRandomPlayAgreesWithAPlainModel(t *testing.T) {
	long.Test(t)
	for name, run := range map[string]struct {
		batch, restartEvery int
		options             ingest.Options
	}{
		"an event a batch":       {batch: 1},
		"snapshots and restarts": {7, 80, ingest.Options{Tuning: sequencer.Tuning{MinTail: 1, TailFactor: 0.01}}},
		"external compactor":     {50, 0, ingest.Options{ExternalCompactor: true, Tuning: sequencer.Tuning{MinTail: 30}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servicetest.Start(t, run.options)
			if run.options.ExternalCompactor {
				s.StartCompactor()
			}
			for seed := range uint64(6) {
				play(t, s, seed, run.batch, run.restartEvery)
			}
		})
	}
}

func play(t *testing.T, s *servicetest.Service, seed uint64, batchSize, restartEvery int) {
	world, m := fmt.Sprint("w", seed), newModel(seed, seed%3 == 2)
	s.Write(world, servicetest.Event(t, "%s", m.rules()), servicetest.Event(t, "%s", m.design()))
	past := map[uint64][]string{}
	var pending []*events.Event
	compare := func(state *events.State, want []string) {
		t.Helper()
		got := describe(state)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d, seq %d, after %v:\n got %q\nwant %q", seed, state.Seq, pending, got, slices.Sorted(slices.Values(want)))
		}
	}
	flush := func(want []string) {
		if len(pending) > 0 {
			s.Write(world, pending...)
			state := stateOf(t, s, world, nil)
			compare(state, want)
			past[state.Seq], pending = want, nil
		}
	}
	restart := func() {
		s.Stop()
		s.Resume()
	}
	for step := range 200 {
		before, event := m.lines(), servicetest.Event(t, "%s", m.step())
		if event.Verb() != "append" {
			flush(before)
		}
		if pending = append(pending, event); len(pending) >= batchSize || event.IsClockEvent() || event.Verb() != "append" {
			flush(m.lines())
		}
		if restartEvery > 0 && seed < 3 && (step+1)%restartEvery == 0 {
			restart()
		}
	}
	for seq, want := range past {
		compare(stateOf(t, s, world, &seq), want)
	}
}
