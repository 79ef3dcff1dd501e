package e2e

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

func stem(component string, at []float64, nth uint32) string { return fmt.Sprint(component, at, nth) }

func pushTable(t *testing.T, service *daemon, design *events.Design) {
	table := []byte("x,y,component,mesh\n")
	for _, component := range design.Actors[0].Components {
		for _, instance := range component.Instances {
			table = fmt.Appendf(table, "%v,%v,%s,%s\n", instance.At[0], instance.At[1], component.Name, component.Mesh)
		}
	}
	path := filepath.Join(t.TempDir(), "forest.csv")
	if err := os.WriteFile(path, table, 0o600); err != nil {
		t.Fatal(err)
	}
	service.coppice(t, nil, "design", "push", path, "--world", "w", "--level", servicetest.Level)
}

func publish(t *testing.T, service *daemon, list ...*events.Event) {
	var lines []byte
	for _, event := range list {
		line, err := codec.JSON.Marshal(event)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(append(lines, line...), '\n')
	}
	service.coppice(t, lines, "publish", "-", "--world", "w")
}

func shownRemoved(t *testing.T, service *daemon) []string {
	var state events.State
	if err := codec.JSON.Unmarshal(service.coppice(t, nil, "show", "--world", "w", "--level", servicetest.Level, "--json"), &state); err != nil {
		t.Fatal(err)
	}
	var stems []string
	for _, component := range state.Levels[0].Components {
		for _, removed := range component.Removed {
			stems = append(stems, stem(component.Component, removed.At, removed.Nth))
		}
	}
	return stems
}

func announced(t *testing.T, service *daemon) []string {
	var stems []string
	for line := range bytes.Lines(service.coppice(t, nil, "log", "--world", "w", "--json")) {
		var event events.Event
		if err := codec.JSON.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		for _, key := range event.GetInstancesRegrown().GetInstances() {
			stems = append(stems, stem(key.Component, key.At, key.Nth))
		}
	}
	return stems
}

func sameStems(t *testing.T, what string, got, want []string) {
	t.Helper()
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("%s: %d stems, want %d:\n%.2000s", what, len(got), len(want), cmp.Diff(want, got))
	}
}

func TestFelledForestSurvivesAKillAndRegrows(t *testing.T) {
	const baseRadius = 400
	design, keys := servicetest.Forest(1, 70, 40_000)
	base := geom.Vec{7.5e7 + 1000, 4.3e8 + 1000, 0}
	fellings := []*events.Event{
		servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 3600}}}`),
		servicetest.Event(t, `{"level": "Forest", "area_placed": {"name": "Base", "resets": "never",
			"shapes": [{"sphere": {"center": [%f, %f, 0], "radius": %d}}]}}`, base[0], base[1], baseRadius),
	}
	var held, free []string
	for _, key := range keys[:10_000] {
		if fellings = append(fellings, servicetest.Fell(key)); math.Hypot(key.At[0]-base[0], key.At[1]-base[1]) <= baseRadius {
			held = append(held, stem(key.Component, key.At, key.Nth))
		} else {
			free = append(free, stem(key.Component, key.At, key.Nth))
		}
	}
	if len(held) < 100 {
		t.Fatalf("the base holds only %d stems", len(held))
	}

	for _, hosting := range []string{"hosted", "external", "external and late"} {
		t.Run(hosting, func(t *testing.T) {
			data, args := t.TempDir(), []string{"--compactor", "external"}
			if hosting == "hosted" {
				args = nil
			}
			service := startIngest(t, data, nil, args...)
			if hosting == "external" {
				start(t, "compactor", "--nats", service.nats)
			}
			pushTable(t, service, design)
			publish(t, service, fellings...)
			service.kill()

			service = startIngest(t, data, service, args...)
			sameStems(t, "removed after the kill", shownRemoved(t, service), slices.Concat(held, free))
			publish(t, service, servicetest.Event(t, `{"clock_advanced": {"play_time": 3600}}`))
			if hosting == "external and late" {
				service.kill() // What is owed must outlast this too.
				service = startIngest(t, data, service, args...)
				sameStems(t, "announced without a compactor", announced(t, service), nil)
				start(t, "compactor", "--nats", service.nats)
				start(t, "compactor", "--nats", service.nats)
			}
			service.awaitDecided(t, "w")
			sameStems(t, "removed after the regrowth", shownRemoved(t, service), slices.Clone(held))
			sameStems(t, "announced", announced(t, service), slices.Clone(free))
		})
	}
}
