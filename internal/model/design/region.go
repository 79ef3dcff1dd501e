package design

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Region is the region that any of its solids covers (A1).
type Region []geom.Solid

// RegionOf takes checked shapes.
func RegionOf(list []*events.Shape) Region {
	union := make(Region, 0, len(list))
	for _, shape := range list {
		switch kind := shape.Kind.(type) {
		case *events.Shape_Sphere:
			union = append(union, geom.Sphere(geom.At(kind.Sphere.Center), kind.Sphere.Radius))
		case *events.Shape_Box:
			union = append(union, box(kind.Box))
		case *events.Shape_Other:
			union = append(union, box(kind.Other))
		case *events.Shape_Capsule:
			c := kind.Capsule
			union = append(union, geom.Capsule(geom.At(c.Center), c.Radius, c.HalfHeight, c.Rotation))
		case *events.Shape_Hull:
			union = append(union, geom.Hull(geom.Points(kind.Hull.Points)))
		}
	}
	return union
}

func box(b *events.Box) geom.Solid { return geom.Box(geom.At(b.Center), geom.At(b.Extent), b.Rotation) }

// First returns the position of the first solid that contains p, or -1.
func (u Region) First(p geom.Vec) int {
	return slices.IndexFunc(u, func(solid geom.Solid) bool { return solid.Contains(p) })
}

// Contains reports whether p is inside or on the surface.
func (u Region) Contains(p geom.Vec) bool { return u.First(p) >= 0 }

// Bounds holds all the solids.
func (u Region) Bounds() geom.Bounds {
	bounds := geom.Nowhere()
	for _, solid := range u {
		bounds = bounds.Union(solid.Bounds())
	}
	return bounds
}
