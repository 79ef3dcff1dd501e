package shard

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Instance is one entry of an engine's list. An empty part is the engine's
// default: no rotation, a scale of one, no custom values.
type Instance struct {
	// At is where it stands now: [x, y, z] in centimetres, in world space.
	At []float64
	// Rotation is a quaternion [x, y, z, w].
	Rotation []float32
	Scale    []float32
	Custom   []float32
	// ID and Animation are for skinned instances only.
	ID, Animation *int32
	// Values are named numbers, texts and booleans, such as the wood left in a tree.
	Values map[string]*structpb.Value
}

// List is the game's side of a [Tracker]: one component's instances in the
// engine. Its methods must not call the tracker or write to what they are given.
type List interface {
	// Add puts an instance at the end.
	Add(instance Instance)
	// Set replaces the whole of the instance at index.
	Set(index int, instance Instance)
	// Remove closes the gap as [Component.Shifts] says.
	Remove(index int)
}

// looks is any message with the parts that all instances have.
type looks interface {
	GetRotation() []float32
	GetScale() []float32
	GetCustom() []float32
}

func partsOf(m looks, at []float64, id, animation *int32, values map[string]*structpb.Value) Instance {
	return Instance{at, m.GetRotation(), m.GetScale(), m.GetCustom(), id, animation, values}
}

func plain(instance *events.Instance) Instance {
	return partsOf(instance, instance.At, instance.Id, instance.Animation, nil)
}

// with returns the instance after a change that sets some of its parts.
func (in Instance) with(parts Instance) Instance {
	in.At, in.Rotation = orElse(parts.At, in.At), orElse(parts.Rotation, in.Rotation)
	in.Scale, in.Custom = orElse(parts.Scale, in.Scale), orElse(parts.Custom, in.Custom)
	if parts.Animation != nil {
		in.Animation = parts.Animation
	}
	if parts.ID != nil {
		in.ID = parts.ID
	}
	if len(parts.Values) > 0 {
		values := make(map[string]*structpb.Value, len(in.Values)+len(parts.Values))
		maps.Copy(values, in.Values)
		maps.Copy(values, parts.Values)
		maps.DeleteFunc(values, func(_ string, v *structpb.Value) bool {
			_, null := v.GetKind().(*structpb.Value_NullValue)
			return null
		})
		in.Values = values
	}
	return in
}

func orElse[T any](part, old []T) []T {
	if len(part) > 0 {
		return part
	}
	return old
}

// withDesigned returns the instance with some parts as the design has them.
func (in Instance) withDesigned(design Instance, parts []events.InstancePart_Value) Instance {
	for _, part := range parts {
		switch part {
		case events.InstancePart_to:
			in.At = design.At
		case events.InstancePart_rotation:
			in.Rotation = design.Rotation
		case events.InstancePart_scale:
			in.Scale = design.Scale
		case events.InstancePart_custom:
			in.Custom = design.Custom
		case events.InstancePart_animation:
			in.Animation = design.Animation
		}
	}
	return in
}

func (in Instance) equal(other Instance) bool {
	return slices.Equal(in.At, other.At) && slices.Equal(in.Rotation, other.Rotation) &&
		slices.Equal(in.Scale, other.Scale) && slices.Equal(in.Custom, other.Custom) &&
		samePointee(in.ID, other.ID) && samePointee(in.Animation, other.Animation) &&
		maps.EqualFunc(in.Values, other.Values, func(a, b *structpb.Value) bool { return proto.Equal(a, b) })
}

func samePointee(a, b *int32) bool {
	return a == b || a != nil && b != nil && *a == *b
}

// clone lets the game reuse what it handed over.
func (in Instance) clone() Instance {
	return Instance{
		slices.Clone(in.At), slices.Clone(in.Rotation), slices.Clone(in.Scale), slices.Clone(in.Custom),
		clonePointee(in.ID), clonePointee(in.Animation), maps.Clone(in.Values),
	}
}

func clonePointee(p *int32) *int32 {
	if p == nil {
		return nil
	}
	return new(*p)
}

func (in Instance) finite() bool {
	return geom.Finite(in.At...) && geom.Finite(in.Rotation...) && geom.Finite(in.Scale...) && geom.Finite(in.Custom...)
}
