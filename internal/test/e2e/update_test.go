package e2e

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// U1, U3, U6
func TestAFelledForestOutlivesItsUpdates(t *testing.T) {
	const felled, nudge = 10_000, 0.3
	design, keys := servicetest.Forest(4, 70, 40_000)
	data := t.TempDir()
	service := startIngest(t, data, nil)
	c := servicetest.Connect(t, service.nats)
	pushTable(t, service, design)
	var fellings []*events.Event
	for _, key := range keys[:felled] {
		fellings = append(fellings, servicetest.Fell(key))
	}
	publish(t, service, fellings...)
	sameStems(t, "felled", shownRemoved(t, service), stemsOf(keys[:felled], ""))

	// Each place moves its own way, and a stack moves as one. The few that could trade places with a neighbour stay.
	crowded := crowdedPlaces(design, 2*nudge)
	random := rand.New(rand.NewPCG(5, 0))
	nudged := func(at []float64) []float64 {
		if crowded[geom.At(at)] {
			return at
		}
		sin, cos := math.Sincos(1000 * (at[0] - 7.5e7))
		return []float64{at[0] + nudge*cos, at[1] + nudge*sin, 0}
	}
	for _, component := range design.Actors[0].Components {
		list := component.Instances
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		for _, instance := range list {
			instance.At = nudged(instance.At)
		}
	}
	for _, key := range keys {
		key.At = nudged(key.At)
	}
	pushTable(t, service, design)
	all := stemsOf(keys[:felled], "")
	sameStems(t, "after a shuffle and a nudge", shownRemoved(t, service), all)

	renamed := proto.CloneOf(design)
	species := renamed.Actors[0].Components[0]
	rename := &events.Rename{Of: events.Renamed_mesh, From: species.Mesh, To: "SM_Renamed"}
	species.Mesh = rename.To
	rest := stemsOf(keys[:felled], species.Name)
	if len(rest) == felled {
		t.Fatal("no stem of the renamed mesh is felled")
	}
	pushTable(t, service, renamed)
	sameStems(t, "with a mesh renamed", shownRemoved(t, service), rest)
	pushTable(t, service, design)
	sameStems(t, "with the rename undone", shownRemoved(t, service), all)
	servicetest.Push(t, c, "w", renamed, rename)
	sameStems(t, "with the rename declared", shownRemoved(t, service), all)

	other, _ := servicetest.Forest(6, 70, 40_000)
	ctx, cutOff := context.WithCancel(t.Context())
	defer cutOff()
	if _, err := c.StageDesign(ctx, "w", other, func(int) { cutOff() }); err == nil {
		t.Fatal("the push was not cut off")
	}
	service.kill()
	service = startIngest(t, data, service)
	sameStems(t, "after a push that was cut off", shownRemoved(t, service), all)
}

func stemsOf(keys []*events.InstanceKey, exceptComponent string) []string {
	var stems []string
	for _, key := range keys {
		if key.Component != exceptComponent {
			stems = append(stems, stem(key.Component, key.At, key.Nth))
		}
	}
	return stems
}

// crowdedPlaces returns the places that have another of their component within reach.
func crowdedPlaces(design *events.Design, reach float64) map[geom.Vec]bool {
	crowded := map[geom.Vec]bool{}
	for _, component := range design.Actors[0].Components {
		for i, instance := range component.Instances {
			for _, other := range component.Instances[:i] {
				if a, b := geom.At(instance.At), geom.At(other.At); a != b && a.DistanceSquared(b) <= reach*reach {
					crowded[a], crowded[b] = true, true
				}
			}
		}
	}
	return crowded
}
