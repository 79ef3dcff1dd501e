// Package geom is the little geometry that Coppice needs: places, boxes, solids
// and a tree for nearest-place queries.
//
// Every product is converted explicitly, which keeps the compiler from fusing
// it with an addition on arm64: all nodes must reach the same answers.
package geom

import (
	"math"
	"slices"
)

// Vec is a place or a direction, in centimetres.
type Vec [3]float64

// At makes a Vec of three numbers. It turns -0 into 0, so that equal places have equal bits.
func At(xyz []float64) Vec {
	return Vec{xyz[0] + 0, xyz[1] + 0, xyz[2] + 0}
}

// Finite reports whether no value is a NaN or an infinity.
func Finite[F float32 | float64](values ...F) bool {
	for _, v := range values {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return false
		}
	}
	return true
}

// Points makes a Vec of every three numbers.
func Points(flat []float64) []Vec {
	points := make([]Vec, 0, len(flat)/3)
	for xyz := range slices.Chunk(flat, 3) {
		points = append(points, At(xyz))
	}
	return points
}

// Slice returns a copy as the schema holds places.
func (v Vec) Slice() []float64 { return v[:] }

// Bounds returns those that hold only the place.
func (v Vec) Bounds() Bounds { return Bounds{v, v} }

// Compare orders places by x, then y, then z.
func (v Vec) Compare(o Vec) int {
	for axis := range v {
		if v[axis] < o[axis] {
			return -1
		}
		if v[axis] > o[axis] {
			return 1
		}
	}
	return 0
}

// DistanceSquared is the same in both directions, to the bit.
func (v Vec) DistanceSquared(o Vec) float64 {
	d := v.sub(o)
	return d.dot(d)
}

func (v Vec) add(o Vec) Vec { return Vec{v[0] + o[0], v[1] + o[1], v[2] + o[2]} }
func (v Vec) sub(o Vec) Vec { return Vec{v[0] - o[0], v[1] - o[1], v[2] - o[2]} }

func (v Vec) scale(k float64) Vec {
	return Vec{float64(v[0] * k), float64(v[1] * k), float64(v[2] * k)}
}

func (v Vec) dot(o Vec) float64 {
	return float64(v[0]*o[0]) + float64(v[1]*o[1]) + float64(v[2]*o[2])
}

func (v Vec) cross(o Vec) Vec {
	return Vec{
		float64(v[1]*o[2]) - float64(v[2]*o[1]),
		float64(v[2]*o[0]) - float64(v[0]*o[2]),
		float64(v[0]*o[1]) - float64(v[1]*o[0]),
	}
}

func (v Vec) length() float64 { return math.Sqrt(v.dot(v)) }

// Bounds is an axis-aligned box, faces included.
type Bounds struct{ Min, Max Vec }

// Nowhere contains no place, and adds nothing to a union.
func Nowhere() Bounds {
	inf := math.Inf(1)
	return Bounds{Min: Vec{inf, inf, inf}, Max: Vec{-inf, -inf, -inf}}
}

// Around returns the bounds that reach so far from center along each axis.
func Around(center, reach Vec) Bounds {
	return Bounds{Min: center.sub(reach), Max: center.add(reach)}
}

func boundsOf(points []Vec) Bounds {
	b := Nowhere()
	for _, p := range points {
		b = b.Union(Bounds{p, p})
	}
	return b
}

// Union returns the least bounds that hold both.
func (b Bounds) Union(o Bounds) Bounds {
	for axis := range b.Min {
		if o.Min[axis] < b.Min[axis] {
			b.Min[axis] = o.Min[axis]
		}
		if o.Max[axis] > b.Max[axis] {
			b.Max[axis] = o.Max[axis]
		}
	}
	return b
}

// Contains reports whether p is inside or on a face.
func (b Bounds) Contains(p Vec) bool { return b.Overlaps(Bounds{p, p}) }

// Overlaps reports whether the two share a place.
func (b Bounds) Overlaps(o Bounds) bool {
	for axis := range b.Min {
		if o.Max[axis] < b.Min[axis] || o.Min[axis] > b.Max[axis] {
			return false
		}
	}
	return true
}

// Middle returns the place halfway between the corners.
func (b Bounds) Middle() Vec { return b.Min.add(b.Max).scale(0.5) }

// WidestAxis returns the axis along which the bounds reach farthest.
func (b Bounds) WidestAxis() int {
	size, widest := b.Max.sub(b.Min), 0
	for axis := range size {
		if size[axis] > size[widest] {
			widest = axis
		}
	}
	return widest
}

// DistanceSquared is 0 for a place inside.
func (b Bounds) DistanceSquared(p Vec) float64 {
	gap := b.gap(p)
	return gap.dot(gap)
}

func (b Bounds) gap(p Vec) Vec {
	var gap Vec
	for axis := range gap {
		if p[axis] < b.Min[axis] {
			gap[axis] = b.Min[axis] - p[axis]
		} else if p[axis] > b.Max[axis] {
			gap[axis] = p[axis] - b.Max[axis]
		}
	}
	return gap
}
