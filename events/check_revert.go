package events

import (
	"cmp"
	"math"
	"slices"
)

// Check returns an *Error that names the field at fault unless the reversion is well formed.
func (x *Reversion) Check() error {
	if x == nil {
		return faultf("reversion", "is missing; say which part is to return to which moment").err()
	}
	var f *fault
	switch {
	case x.SizeVT() > MaxEventBytes/2:
		f = tooLargef("", "has %d bytes; it has at most %d", x.SizeVT(), MaxEventBytes/2)
	case (x.ToSeq == 0) == (x.ToSlot == ""):
		f = faultf("", "needs one of to_seq and to_slot")
	case x.FromWorld != "" && CheckWorld(x.FromWorld) != nil:
		f = faultf("from_world", "%.80q is not a world's name", x.FromWorld)
	case len(x.Offset) > 0 && x.FromWorld == "":
		f = faultf("offset", "goes with from_world; to copy within a world, give its own name there")
	case len(x.Offset) > 0 && (len(x.Offset) != 3 || slices.ContainsFunc(x.Offset, isNoCoordinate)):
		f = faultf("offset", "needs three numbers [x, y, z] within ±%g", MaxCoordinate)
	default:
		f = cmp.Or(checkShape(x), x.Part.check().in("part"))
	}
	if f != nil {
		return f.in("reversion").err()
	}
	part := x.Part
	for _, name := range slices.Concat(part.Levels, part.Maps, part.Areas, part.Actors, part.Players) {
		if err := CheckName("reversion.part", name); err != nil {
			return err
		}
	}
	return nil
}

func isNoCoordinate(v float64) bool { return !(math.Abs(v) <= MaxCoordinate) }

func (x *Part) check() *fault {
	if x.SizeVT() == 0 {
		return faultf("", "is empty; name a level, a map, an area, a shape or an actor, or rewind the whole world")
	}
	return checkShapes(x.Shapes)
}
