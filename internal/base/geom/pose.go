package geom

import "math"

// Quaternion is a rotation, as x, y, z and w. It has the length 1.
type Quaternion [4]float64

// QuaternionOf takes four numbers of any length. Anything else is no rotation.
func QuaternionOf[F float32 | float64](q []F) Quaternion {
	if len(q) != 4 {
		return Quaternion{3: 1}
	}
	u := Vec{float64(q[0]), float64(q[1]), float64(q[2])}
	w := float64(q[3])
	// Dividing by the largest first keeps the squares from overflowing.
	largest := max(math.Abs(u[0]), math.Abs(u[1]), math.Abs(u[2]), math.Abs(w))
	if largest == 0 {
		return Quaternion{3: 1}
	}
	u = Vec{u[0] / largest, u[1] / largest, u[2] / largest}
	w /= largest
	length := math.Sqrt(u.dot(u) + float64(w*w))
	return Quaternion{u[0] / length, u[1] / length, u[2] / length, w / length}
}

func (q Quaternion) axis() Vec { return Vec{q[0], q[1], q[2]} }

// after returns the rotation that is first, and then q.
func (q Quaternion) after(first Quaternion) Quaternion {
	u := first.axis().scale(q[3]).add(q.axis().scale(first[3])).add(q.axis().cross(first.axis()))
	return Quaternion{u[0], u[1], u[2], float64(q[3]*first[3]) - q.axis().dot(first.axis())}
}

func (q Quaternion) inverse() Quaternion { return Quaternion{-q[0], -q[1], -q[2], q[3]} }

func (q Quaternion) turn(v Vec) Vec {
	t := q.axis().cross(v).scale(2)
	return v.add(t.scale(q[3])).add(q.axis().cross(t))
}

// Pose is a place and a rotation.
type Pose struct {
	At       Vec
	Rotation Quaternion
}

// Motion takes whatever is fixed to a thing from one of its poses to another.
type Motion struct{ From, To Pose }

func (m Motion) turns() bool { return m.From.Rotation != m.To.Rotation }

func (m Motion) rotation() Quaternion { return m.To.Rotation.after(m.From.Rotation.inverse()) }

// Place returns where a place ends up.
func (m Motion) Place(p Vec) Vec {
	if !m.turns() {
		return p.add(m.To.At.sub(m.From.At))
	}
	return m.To.At.add(m.rotation().turn(p.sub(m.From.At)))
}

// Rotation returns what becomes of a shape's rotation, which may be empty.
func (m Motion) Rotation(q []float64) []float64 {
	if !m.turns() {
		return q
	}
	turned := m.rotation().after(QuaternionOf(q))
	return turned[:]
}
