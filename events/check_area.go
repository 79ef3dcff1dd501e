package events

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
)

func (x *Area) check() *fault {
	if f := checkName("name", x.GetName()); f != nil {
		return f
	}
	if x.Resets == Resets_unspecified {
		return faultf("resets", "is missing: use on_revisit, after_game_time, on_new_game_plus or never")
	}
	if x.Resets == Resets_after_game_time || x.ResetAfter != 0 {
		if f := checkRange("reset_after", x.ResetAfter, minResetAfter, maxResetAfter); f != nil {
			return f.known(BadDuration)
		}
	}
	return cmp.Or(checkShapes(x.Shapes), checkFollowing(x), checkLifetime(x.ExpiresAfter))
}

// tool is an area or a trigger.
type tool interface {
	GetActor() string
	GetFollowsActor() bool
}

func checkFollowing(x tool) *fault {
	if x.GetFollowsActor() && x.GetActor() == "" {
		return faultf("follows_actor", "needs an actor to follow; name it in actor")
	}
	return nil
}

// checkStationary is for a design's tools, whose shapes are part of what all worlds share.
func checkStationary[T tool](x T) *fault {
	if x.GetFollowsActor() {
		return faultf("follows_actor", "is only for what is placed in play; send area_placed or trigger_placed under the same name")
	}
	return nil
}

func checkShapes(shapes []*Shape) *fault {
	if len(shapes) > maxAreaShapes {
		return tooLargef("shapes", "%d are more than the limit of %d", len(shapes), maxAreaShapes)
	}
	return each("shapes", shapes, (*Shape).check)
}

func (x *Shape) check() *fault {
	switch kind := x.GetKind().(type) {
	case *Shape_Sphere:
		return cmp.Or(checkFinitePlace("center", kind.Sphere.GetCenter()), checkSize("radius", kind.Sphere.GetRadius())).in("sphere")
	case *Shape_Box:
		return kind.Box.check().in("box")
	case *Shape_Other:
		return kind.Other.check().in("other")
	case *Shape_Capsule:
		return kind.Capsule.check().in("capsule")
	case *Shape_Hull:
		return kind.Hull.check().in("hull")
	default:
		return faultf("", "is empty: give a sphere, box, capsule, hull or other")
	}
}

func checkSize(field string, size float64) *fault {
	return checkRange(field, size, 0, 2*MaxCoordinate)
}

func checkShapeRotation(rotation []float64) *fault {
	return cmp.Or(checkRotation(rotation), checkFinite("rotation", rotation...))
}

func (x *Box) check() *fault {
	if len(x.GetExtent()) != 3 {
		return faultf("extent", "needs three half sizes [x, y, z], not %d", len(x.GetExtent()))
	}
	return cmp.Or(
		checkFinitePlace("center", x.Center),
		each("extent", x.Extent, func(size float64) *fault { return checkSize("", size) }),
		checkShapeRotation(x.Rotation),
	)
}

func (x *Capsule) check() *fault {
	f := cmp.Or(
		checkFinitePlace("center", x.GetCenter()),
		checkSize("radius", x.GetRadius()),
		checkSize("half_height", x.GetHalfHeight()),
		checkShapeRotation(x.GetRotation()),
	)
	if f == nil && x.HalfHeight < x.Radius {
		return faultf("half_height", "%g is less than the radius; it runs from the centre to a tip", x.HalfHeight)
	}
	return f
}

func (x *Hull) check() *fault {
	n := len(x.GetPoints())
	if n%3 != 0 || n < 4*3 || n > maxHullPoints*3 {
		return faultf("points", "needs x, y and z for each of 4 to %d points, not %d numbers", maxHullPoints, n)
	}
	for point := range slices.Chunk(x.Points, 3) {
		if f := checkFinitePlace("points", point); f != nil {
			return f
		}
	}
	if !geom.SpansVolume(geom.Points(x.Points)) {
		return faultf("points", "lie in one plane; give the hull some thickness")
	}
	return nil
}

func (x *AreaMarked) check() *fault {
	if x.GetAll() == (x.GetName() != "") {
		return faultf("", `needs either a name or "all": true`)
	}
	return nil
}
