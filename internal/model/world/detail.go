package world

import (
	"math"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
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
	rotation, scale := c.Rotation(instance), c.Scale(instance)
	if d.Parts&HasTo != 0 && SamePlace(d.To[:], found.At[:]) {
		same |= HasTo
	}
	if d.Parts&HasRotation != 0 && SameRotation(d.Rotation[:], rotation[:]) {
		same |= HasRotation
	}
	if d.Parts&HasScale != 0 && SameScale(d.Scale[:], scale[:]) {
		same |= HasScale
	}
	if d.Parts&HasCustom != 0 && equalPadded(d.Custom, c.Custom(instance)) {
		same |= HasCustom
	}
	if d.Parts&HasAnimation != 0 && d.Animation == c.Animation(instance) {
		same |= HasAnimation
	}
	return same
}

// SamePlace reports whether a place is as designed. A design may have none.
func SamePlace(at, designed []float64) bool {
	return len(designed) > 0 && geom.At(at).DistanceSquared(geom.At(designed)) <= samePlace*samePlace
}

// SameRotation reports whether a rotation is as designed. A quaternion and its negative are one rotation.
func SameRotation(rotation, designed []float32) bool {
	if len(designed) == 0 {
		designed = design.NoRotation[:]
	}
	return near(rotation, designed, 1) || near(rotation, designed, -1)
}

// SameScale reports whether a scale is as designed.
func SameScale(scale, designed []float32) bool {
	if len(designed) == 0 {
		designed = design.NoScale[:]
	}
	return near(scale, designed, 1)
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
