package geom

import (
	"math"
	"slices"
)

type hull struct {
	faces  []plane
	bounds Bounds
}

// plane has a unit normal that points out of the hull.
type plane struct{ point, normal Vec }

func (f plane) height(p Vec) float64 { return p.sub(f.point).dot(f.normal) }

func planeThrough(a, b, c Vec) (plane, bool) {
	normal := b.sub(a).cross(c.sub(a))
	length := normal.length()
	if length <= float64(skin*b.sub(a).length()) {
		return plane{}, false
	}
	return plane{a, normal.scale(1 / length)}, true
}

// SpansVolume reports whether the points lie in no single plane.
func SpansVolume(points []Vec) bool {
	for _, b := range points {
		for _, c := range points {
			if face, ok := planeThrough(points[0], b, c); ok {
				return slices.ContainsFunc(points, func(p Vec) bool { return math.Abs(face.height(p)) > skin })
			}
		}
	}
	return false
}

// Hull returns the convex hull of a few points that span a volume. It tries
// every three of them as a face.
func Hull(points []Vec) Solid {
	h := hull{bounds: boundsOf(points)}
	h.bounds = Bounds{h.bounds.Min.sub(Vec{skin, skin, skin}), h.bounds.Max.add(Vec{skin, skin, skin})}
	for i, a := range points {
		for j, b := range points[:i] {
			for _, c := range points[:j] {
				face, ok := planeThrough(a, b, c)
				if !ok {
					continue
				}
				h.addIfOuter(face, points)
				h.addIfOuter(plane{face.point, face.normal.scale(-1)}, points)
			}
		}
	}
	return h
}

func (h *hull) addIfOuter(face plane, points []Vec) {
	cuts := slices.ContainsFunc(points, func(p Vec) bool { return face.height(p) > skin })
	if !cuts && !slices.ContainsFunc(h.faces, func(f plane) bool { return f.normal == face.normal }) {
		h.faces = append(h.faces, face)
	}
}

func (h hull) Contains(p Vec) bool {
	return h.bounds.Contains(p) && !slices.ContainsFunc(h.faces, func(f plane) bool { return f.height(p) > skin })
}

func (h hull) Bounds() Bounds { return h.bounds }
