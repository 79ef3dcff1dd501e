package world

import (
	"math"

	"github.com/coppice/coppice/internal/design"
	"github.com/coppice/coppice/internal/geom"
)

// How near a value must be to the design's to count as put back: a unit
// conversion's rounding, and no more.
const (
	samePlace = 1e-4
	sameUnit  = 1e-6
)

// AsDesigned returns those of the detail's parts that are as a design instance has them (I1).
func (d *Detail) AsDesigned(c *design.Component, found design.Found) Parts {
	var same Parts
	instance := found.Instance
	if d.Parts&HasTo != 0 && found.At.DistanceSquared(d.To) <= samePlace*samePlace {
		same |= HasTo
	}
	if d.Parts&HasRotation != 0 {
		// A quaternion and its negative are one rotation.
		if designed := c.Rotation(instance); near(d.Rotation[:], designed[:], 1) || near(d.Rotation[:], designed[:], -1) {
			same |= HasRotation
		}
	}
	if d.Parts&HasScale != 0 {
		if designed := c.Scale(instance); near(d.Scale[:], designed[:], 1) {
			same |= HasScale
		}
	}
	if d.Parts&HasCustom != 0 && equalPadded(d.Custom, c.Custom(instance)) {
		same |= HasCustom
	}
	if d.Parts&HasAnimation != 0 && d.Animation == c.Animation(instance) {
		same |= HasAnimation
	}
	return same
}

func near(a, b []float32, sign float64) bool {
	for i := range a {
		if math.Abs(float64(a[i])-float64(sign*float64(b[i]))) > sameUnit {
			return false
		}
	}
	return true
}

// equalPadded takes missing custom values for zeros, as an engine does.
func equalPadded(a, b []float32) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	for i, v := range a {
		if i < len(b) && v != b[i] || i >= len(b) && v != 0 {
			return false
		}
	}
	return true
}

// Overlay sets the parts that other has.
func (d *Detail) Overlay(other *Detail) {
	d.Parts |= other.Parts
	d.copyParts(other, other.Parts)
}

// Unset forgets parts.
func (d *Detail) Unset(parts Parts) {
	d.Parts &^= parts
	d.copyParts(&Detail{}, parts)
}

func (d *Detail) copyParts(from *Detail, parts Parts) {
	if parts&HasTo != 0 {
		d.To = from.To
	}
	if parts&HasRotation != 0 {
		d.Rotation = from.Rotation
	}
	if parts&HasScale != 0 {
		d.Scale = from.Scale
	}
	if parts&HasCustom != 0 {
		d.Custom, d.CustomCount = from.Custom, from.CustomCount
	}
	if parts&HasAnimation != 0 {
		d.Animation = from.Animation
	}
	if parts&HasID != 0 {
		d.ID = from.ID
	}
}

// Looks are an instance's parts as the schema has them: empty or nil where not set.
type Looks struct {
	To                      []float64
	Rotation, Scale, Custom []float32
	Animation, ID           *int32
}

// Detail returns the detail that sets just these parts.
func (l Looks) Detail() Detail {
	var d Detail
	if len(l.To) > 0 {
		d.Parts, d.To = d.Parts|HasTo, geom.At(l.To)
	}
	if len(l.Rotation) > 0 {
		d.Parts, d.Rotation = d.Parts|HasRotation, [4]float32(l.Rotation)
	}
	if len(l.Scale) > 0 {
		d.Parts, d.Scale = d.Parts|HasScale, [3]float32(l.Scale)
	}
	if len(l.Custom) > 0 {
		d.Parts, d.Custom = d.Parts|HasCustom, l.Custom
	}
	if l.Animation != nil {
		d.Parts, d.Animation = d.Parts|HasAnimation, *l.Animation
	}
	if l.ID != nil {
		d.SetID(*l.ID, true)
	}
	return d
}

// Looks is the reverse of [Looks.Detail]. The result shares memory with d. A nil Detail has no parts.
func (d *Detail) Looks() Looks {
	if d == nil {
		return Looks{}
	}
	l := Looks{Custom: d.Custom, ID: d.SkinnedID()}
	if d.Parts&HasTo != 0 {
		l.To = d.To[:]
	}
	if d.Parts&HasRotation != 0 {
		l.Rotation = d.Rotation[:]
	}
	if d.Parts&HasScale != 0 {
		l.Scale = d.Scale[:]
	}
	if d.Parts&HasAnimation != 0 {
		l.Animation = &d.Animation
	}
	return l
}

// CustomIsStale reports whether the custom values were set when the design had
// another number of them than count (U4). A nil Detail has none.
func (d *Detail) CustomIsStale(count int) bool {
	return d != nil && d.Parts&HasCustom != 0 && d.CustomCount >= 0 && int(d.CustomCount) != count
}
