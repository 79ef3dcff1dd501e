package space

import "math"

// maxSkew is the cosine between two axes up to which they count as square. It is about a
// twentieth of a degree, well above what six digits or a chain of 32-bit floats leave.
const maxSkew = 1e-3

// Transform is an affine map in a file's own space. Each row is a row of the basis, and then the origin's coordinate.
//
// Every product in this file is converted before it is added. That keeps arm64 from fusing
// the two, so that a file has one hash everywhere.
type Transform [3][4]float64

// Identity moves nothing.
var Identity = Transform{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

// Pose is what a design can keep of a transform: it scales, then turns, then moves.
type Pose struct {
	At [3]float64
	// Rotation is a quaternion [x, y, z, w] of any length but 0.
	Rotation [4]float64
	Scale    [3]float64
}

// Rest is the pose of [Identity].
var Rest = Pose{Rotation: [4]float64{0, 0, 0, 1}, Scale: [3]float64{1, 1, 1}}

// Loss is what a pose lacks of its transform.
type Loss int

// The place is never lost.
const (
	NoLoss Loss = iota
	// Shear is a basis whose axes aren't square to each other.
	Shear
	// Collapse is a basis that is scaled to a line or a point, and so shows no rotation.
	Collapse
)

// Transform returns the pose as a matrix.
func (p Pose) Transform() Transform {
	q := p.Rotation
	const x, y, z, w = 0, 1, 2, 3
	square := dot([3]float64(q[:3]), [3]float64(q[:3])) + float64(q[w]*q[w])
	twice := func(i, j int) float64 { return 2 * q[i] * q[j] / square }
	t := Transform{
		{1 - twice(y, y) - twice(z, z), twice(x, y) - twice(z, w), twice(x, z) + twice(y, w), p.At[x]},
		{twice(x, y) + twice(z, w), 1 - twice(x, x) - twice(z, z), twice(y, z) - twice(x, w), p.At[y]},
		{twice(x, z) - twice(y, w), twice(y, z) + twice(x, w), 1 - twice(x, x) - twice(y, y), p.At[z]},
	}
	for row := range t {
		for column, factor := range p.Scale {
			t[row][column] *= factor
		}
	}
	return t
}

// Times returns the transform of a child that has local as its own, below a parent that has t.
func (t Transform) Times(local Transform) Transform {
	var product Transform
	for i, row := range t {
		for j := range row {
			product[i][j] = dot([3]float64(row[:3]), local.column(j))
		}
		product[i][3] += row[3]
	}
	return product
}

func (t Transform) column(j int) [3]float64 { return [3]float64{t[0][j], t[1][j], t[2][j]} }

// Pose splits the transform. The lengths of the basis's axes are the scale, and their directions the rotation.
// A mirror shows as one negative scale, on the axis that leaves the least rotation.
func (t Transform) Pose() (Pose, Loss) {
	pose := Rest
	pose.At = t.column(3)
	var axes [3][3]float64
	for i := range axes {
		axes[i], pose.Scale[i] = direction(t.column(i))
	}
	// An axis without a length has the direction that the other two leave for it.
	for i := range axes {
		if pose.Scale[i] == 0 {
			axes[i], _ = direction(cross(axes[(i+1)%3], axes[(i+2)%3]))
		}
	}
	volume := dot(cross(axes[0], axes[1]), axes[2])
	if math.Abs(volume) < maxSkew {
		return pose, Collapse
	}
	if volume < 0 {
		mirrored := 0
		for i := range axes {
			if axes[i][i] < axes[mirrored][mirrored] {
				mirrored = i
			}
		}
		axes[mirrored] = [3]float64{-axes[mirrored][0], -axes[mirrored][1], -axes[mirrored][2]}
		pose.Scale[mirrored] = -pose.Scale[mirrored]
	}
	loss := NoLoss
	for i := range axes {
		if math.Abs(dot(axes[i], axes[(i+1)%3])) > maxSkew {
			loss = Shear
		}
	}
	// Squaring the axes around y keeps a sheared tree's trunk where it points, in the formats that have y up.
	axes[2], _ = direction(cross(axes[0], axes[1]))
	axes[0] = cross(axes[1], axes[2])
	pose.Rotation = quaternionOf(axes)
	return pose, loss
}

// quaternionOf takes square axes of length 1. Each row of the table is the quaternion times four times one
// of its own parts. The row of the largest part loses the fewest digits.
func quaternionOf(axes [3][3]float64) [4]float64 {
	x := axes[0]
	y := axes[1]
	z := axes[2]
	table := [4][4]float64{
		{1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]},
		{x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]},
		{z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]},
		{y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]},
	}
	largest := 3
	for i := range table {
		if table[i][i] > table[largest][largest] {
			largest = i
		}
	}
	q := table[largest]
	divisor := 2 * math.Sqrt(q[largest])
	if q[3] < 0 {
		divisor = -divisor
	}
	for i := range q {
		q[i] /= divisor
	}
	return q
}

func direction(v [3]float64) (unit [3]float64, length float64) {
	length = math.Sqrt(dot(v, v))
	if length == 0 {
		return unit, 0
	}
	return [3]float64{v[0] / length, v[1] / length, v[2] / length}, length
}

func dot(a, b [3]float64) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2])
}

func cross(a, b [3]float64) [3]float64 {
	return [3]float64{
		float64(a[1]*b[2]) - float64(a[2]*b[1]),
		float64(a[2]*b[0]) - float64(a[0]*b[2]),
		float64(a[0]*b[1]) - float64(a[1]*b[0]),
	}
}
