package godot

import (
	"math"
	"slices"

	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

const transformNumbers = 12

// basisThenOrigin reads a Transform3D, or an instance of Godot 3: the basis row by row, and then the origin.
func basisThenOrigin(n []float64) space.Transform {
	return space.Transform{{n[0], n[1], n[2], n[9]}, {n[3], n[4], n[5], n[10]}, {n[6], n[7], n[8], n[11]}}
}

// rowByRow reads an instance of Godot 4's buffer, where each row of the basis is followed by its part of the origin.
func rowByRow(n []float64) space.Transform {
	return space.Transform{[4]float64(n[0:4]), [4]float64(n[4:8]), [4]float64(n[8:12])}
}

// list returns the numbers of a value that must have count of them. why says what needs so many.
func (v *value) list(count int, why string) ([]float64, error) {
	switch {
	case v.stray != "":
		return nil, v.strayAt.Errorf("%.40q is not a number; correct it", v.stray)
	case len(v.numbers) != count:
		return nil, v.at.Errorf("this holds %d numbers, but %s needs %d; %s", len(v.numbers), why, count, again)
	}
	return v.numbers, nil
}

// part is a property that sets some of a node's transform.
type part struct {
	name  string
	count int
	set   func(t space.Transform, numbers []float64) space.Transform
}

// The editor saves only transform. Godot also loads the others, which scripts and people write.
var parts = []part{
	{"transform", transformNumbers, func(_ space.Transform, n []float64) space.Transform { return basisThenOrigin(n) }},
	{"position", 3, moveTo},
	{"translation", 3, moveTo},
	{"rotation", 3, func(t space.Transform, n []float64) space.Transform { return turnTo(t, euler(n, 1)) }},
	{"rotation_degrees", 3, func(t space.Transform, n []float64) space.Transform {
		return turnTo(t, euler(n, math.Pi/180))
	}},
	{"quaternion", 4, func(t space.Transform, n []float64) space.Transform {
		return turnTo(t, space.Pose{Rotation: [4]float64(n), Scale: space.Rest.Scale}.Transform())
	}},
	{"scale", 3, func(t space.Transform, n []float64) space.Transform {
		pose, _ := t.Pose()
		pose.Scale = [3]float64(n)
		return pose.Transform()
	}},
}

func moveTo(t space.Transform, origin []float64) space.Transform {
	for i := range t {
		t[i][3] = origin[i]
	}
	return t
}

func turnTo(t, rotation space.Transform) space.Transform {
	pose, _ := t.Pose()
	scaled := space.Pose{Rotation: space.Rest.Rotation, Scale: pose.Scale}
	return moveTo(rotation.Times(scaled.Transform()), pose.At[:])
}

// euler takes angles about x, y and z in Godot's usual order, YXZ. unit is one of them in radians.
func euler(angles []float64, unit float64) space.Transform {
	t := space.Identity
	for _, axis := range []int{1, 0, 2} {
		turn := space.Rest
		turn.Rotation[axis], turn.Rotation[3] = math.Sincos(angles[axis] * unit / 2)
		t = t.Times(turn.Transform())
	}
	return t
}

// local returns a node's transform below its parent. Each layer changes what the one below it has set.
func (p *project) local(d definition) (space.Transform, error) {
	const orderYXZ = "2"
	order, _ := d.property("rotation_order")
	angles, anglesFile := d.property("rotation", "rotation_degrees")
	if angles != nil && order != nil && order.id() != orderYXZ {
		fault := angles.at.Errorf("these angles are not in the order YXZ; %s", again)
		return space.Identity, p.locate(anglesFile, fault)
	}
	t := space.Identity
	for _, l := range slices.Backward(d.layers) {
		for _, part := range parts {
			v := l.properties[part.name]
			if v == nil {
				continue
			}
			numbers, err := v.list(part.count, "a "+part.name)
			if err != nil {
				return t, p.locate(l.file, err)
			}
			t = part.set(t, numbers)
		}
	}
	return t, nil
}
