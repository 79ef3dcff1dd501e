package space

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// Convert brings every actor, instance, trigger and shape of a design into Coppice's space. It
// leaves lists of the wrong length as they are, for the design's check to refuse.
func (f Frame) Convert(design *events.Design) {
	f.convert(design.ProtoReflect())
}

// convert finds its way by reflection, to reach shapes wherever the schema puts them.
func (f Frame) convert(m protoreflect.Message) {
	switch x := m.Interface().(type) {
	case *events.Instance:
		f.place(x.At)
		turn(f.Axes, x.Rotation)
		reorder(f.Axes, x.Scale)
		return
	case *events.Actor:
		f.place(x.At)
		turn(f.Axes, x.Rotation)
		reorder(f.Axes, x.Scale)
	case *events.Trigger:
		if x.Radius != nil {
			*x.Radius = f.Unit.Centimetres(*x.Radius)
		}
	case *events.Bounds:
		f.bounds(x)
	case *events.Sphere:
		f.place(x.Center)
		x.Radius = f.Unit.Centimetres(x.Radius)
	case *events.Box:
		f.place(x.Center)
		turn(f.Axes, x.Rotation)
		reorder(f.Axes, x.Extent)
		for i, size := range x.Extent {
			x.Extent[i] = f.Unit.Centimetres(size)
		}
	case *events.Capsule:
		f.place(x.Center)
		turn(f.Axes, x.Rotation)
		x.Radius, x.HalfHeight = f.Unit.Centimetres(x.Radius), f.Unit.Centimetres(x.HalfHeight)
	case *events.Hull:
		for point := range slices.Chunk(x.Points, 3) {
			f.place(point)
		}
	}
	for field, value := range m.Range {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				f.convert(value.List().Get(i).Message())
			}
		default:
			f.convert(value.Message())
		}
	}
}

func (f Frame) place(xyz []float64) {
	if len(xyz) != 3 {
		return
	}
	reorder(f.Axes, xyz)
	for i, sign := range mappings[f.Axes].sign {
		xyz[i] = unsignedZero(sign * f.Unit.Centimetres(xyz[i]))
	}
}

func turn[F float32 | float64](axes Axes, quaternion []F) {
	if len(quaternion) != 4 {
		return
	}
	reorder(axes, quaternion[:3])
	for i, sign := range mappings[axes].sign {
		quaternion[i] = unsignedZero(F(sign*mappings[axes].turn) * quaternion[i])
	}
}

func reorder[F float32 | float64](axes Axes, xyz []F) {
	if from := mappings[axes].from; len(xyz) == 3 {
		xyz[0], xyz[1], xyz[2] = xyz[from[0]], xyz[from[1]], xyz[from[2]]
	}
}

// unsignedZero keeps the "-0.000000" that exporters write from changing a design's hash.
func unsignedZero[F float32 | float64](v F) F {
	if v == 0 {
		return 0
	}
	return v
}

// bounds keeps the least corner the least, where an axis is turned round.
func (f Frame) bounds(b *events.Bounds) {
	if len(b.Min) != len(b.Max) {
		return
	}
	for axis := range b.Min {
		if b.Max[axis] < b.Min[axis] { // The design's check is to refuse it.
			return
		}
	}
	f.place(b.Min)
	f.place(b.Max)
	for axis, least := range b.Min {
		if b.Max[axis] < least {
			b.Min[axis], b.Max[axis] = b.Max[axis], least
		}
	}
}
