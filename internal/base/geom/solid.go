package geom

import "math"

// skin, in centimetres, keeps a place on a surface inside despite rounding in a rotation.
const skin = 1e-6

// Solid is a closed region: its surface is inside.
type Solid interface {
	Contains(p Vec) bool
	Bounds() Bounds
}

// frame holds a rotated shape's own axes.
type frame [3]Vec

// frameOf takes a quaternion of any length; an empty one is no rotation.
func frameOf(q []float64) frame {
	if len(q) != 4 {
		return frame{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	}
	largest := max(math.Abs(q[0]), math.Abs(q[1]), math.Abs(q[2]), math.Abs(q[3]))
	u, w := Vec{q[0] / largest, q[1] / largest, q[2] / largest}, q[3]/largest
	k := 2 / (u.dot(u) + float64(w*w))
	var f frame
	for axis := range f {
		var v Vec
		v[axis] = 1
		t := u.cross(v).scale(k)
		f[axis] = v.add(t.scale(w)).add(u.cross(t))
	}
	return f
}

type box struct {
	center, extent Vec
	axes           frame
}

// Box returns a rotated box with the given half sizes.
func Box(center, extent Vec, rotation []float64) Solid {
	return box{center, extent.add(Vec{skin, skin, skin}), frameOf(rotation)}
}

func (b box) Contains(p Vec) bool {
	d := p.sub(b.center)
	for axis, along := range b.axes {
		if math.Abs(d.dot(along)) > b.extent[axis] {
			return false
		}
	}
	return true
}

func (b box) Bounds() Bounds {
	reach := Vec{skin, skin, skin}
	for axis, along := range b.axes {
		reach = reach.add(abs(along).scale(b.extent[axis]))
	}
	return Around(b.center, reach)
}

func abs(v Vec) Vec { return Vec{math.Abs(v[0]), math.Abs(v[1]), math.Abs(v[2])} }

// capsule is every place within radius of a segment.
type capsule struct {
	center, up          Vec
	radius, halfSegment float64
}

// Sphere returns a ball.
func Sphere(center Vec, radius float64) Solid {
	return Capsule(center, radius, radius, nil)
}

// Capsule returns a capsule that stands along z before it is rotated.
// halfHeight runs from the centre to a tip.
func Capsule(center Vec, radius, halfHeight float64, rotation []float64) Solid {
	return capsule{center, frameOf(rotation)[2], radius + skin, halfHeight - radius}
}

func (c capsule) Contains(p Vec) bool {
	d := p.sub(c.center)
	along := min(max(d.dot(c.up), -c.halfSegment), c.halfSegment)
	return d.DistanceSquared(c.up.scale(along)) <= float64(c.radius*c.radius)
}

func (c capsule) Bounds() Bounds {
	r := c.radius + skin
	return Around(c.center, abs(c.up).scale(c.halfSegment).add(Vec{r, r, r}))
}
