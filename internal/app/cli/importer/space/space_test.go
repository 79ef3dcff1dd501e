package space_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

var nearly = cmpopts.EquateApprox(0, 1e-5)

func rotate(q []float32, v []float64) []float64 {
	cross := func(a, b []float64) []float64 {
		return []float64{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
	}
	axis, w := []float64{float64(q[0]), float64(q[1]), float64(q[2])}, float64(q[3])
	once := cross(axis, v)
	twice := cross(axis, once)
	return []float64{v[0] + 2*(w*once[0]+twice[0]), v[1] + 2*(w*once[1]+twice[1]), v[2] + 2*(w*once[2]+twice[2])}
}

func TestRotatorTurnsAsUnrealDoes(t *testing.T) {
	forward, right, up, down := []float64{1, 0, 0}, []float64{0, 1, 0}, []float64{0, 0, 1}, []float64{0, 0, -1}
	for name, test := range map[string]struct {
		rotation []float32
		from, to []float64
	}{
		"pitch lifts the nose":       {space.Rotator(90, 0, 0), forward, up},
		"yaw turns it right":         {space.Rotator(0, 90, 0), forward, right},
		"roll dips the right side":   {space.Rotator(0, 0, 90), right, down},
		"pitch comes before yaw":     {space.Rotator(90, 90, 0), forward, up},
		"roll comes before pitch":    {space.Rotator(90, 0, 90), right, forward},
		"whole turns change nothing": {space.Rotator(0, 810, 0), forward, right},
	} {
		if diff := cmp.Diff(test.to, rotate(test.rotation, test.from), nearly); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func convert(axes space.Axes, instance *events.Instance) *events.Instance {
	component := &events.Component{Instances: []*events.Instance{instance}}
	space.Frame{Axes: axes}.Convert(&events.Design{Actors: []*events.Actor{{Components: []*events.Component{component}}}})
	return instance
}

// vertex is where an instance puts a point of its mesh.
func vertex(instance *events.Instance, local []float64) []float64 {
	scaled := make([]float64, 3)
	for i := range scaled {
		scaled[i] = local[i] * float64(instance.Scale[i])
	}
	world := rotate(instance.Rotation, scaled)
	for i := range world {
		world[i] += instance.At[i]
	}
	return world
}

func TestAConvertedInstancePutsItsMeshInTheSamePlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	point := func() []float64 { return []float64{random.Float64(), random.Float64(), random.Float64()} }
	for axes, want := range map[space.Axes][]float64{
		space.ZUpLeft: {1, 2, 3}, space.ZUpRight: {1, -2, 3}, space.YUpLeft: {3, 1, 2}, space.YUpRight: {1, 3, 2},
	} {
		place := func(at []float64) []float64 { return convert(axes, &events.Instance{At: at}).At }
		if diff := cmp.Diff(want, place([]float64{1, 2, 3})); diff != "" {
			t.Errorf("axes %d:\n%s", axes, diff)
		}
		for range 20 {
			turns, local := point(), point()
			instance := &events.Instance{At: point(), Rotation: space.Rotator(360*turns[0], 360*turns[1], 360*turns[2]), Scale: []float32{1, 2, 3}}
			before := place(vertex(instance, local))
			if diff := cmp.Diff(before, vertex(convert(axes, instance), place(local)), nearly); diff != "" {
				t.Fatalf("axes %d:\n%s", axes, diff)
			}
		}
	}
}
