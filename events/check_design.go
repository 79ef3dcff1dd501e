package events

import (
	"cmp"
	"maps"
	"slices"
)

// Check returns an *Error that names the field at fault unless the design is well formed.
func (x *Design) Check() error {
	return cmp.Or(checkShape(x), x.check()).err()
}

// Check returns an *Error that names the field at fault unless the manifest is well formed.
func (x *Manifest) Check() error {
	return cmp.Or(checkShape(x), x.check()).err()
}

func (x *Design) check() *fault {
	return cmp.Or(
		each("actors", x.GetActors(), (*Actor).check),
		checkDistinct("actors", x.GetActors()),
		each("areas", x.GetAreas(), (*Area).check),
		each("areas", x.GetAreas(), checkStationary),
		each("areas", x.GetAreas(), (*Area).checkLasting),
		checkDistinct("areas", x.GetAreas()),
		each("triggers", x.GetTriggers(), (*Trigger).check),
		each("triggers", x.GetTriggers(), checkStationary),
		checkDistinct("triggers", x.GetTriggers()),
		checkAncestry(x.GetActors()),
		each("collections", x.GetCollections(), (*ParameterCollection).check),
		checkDistinct("collections", x.GetCollections()),
		x.GetBounds().check().in("bounds"),
		checkParts(x.GetParts()),
	)
}

func (x *Bounds) check() *fault {
	if x == nil {
		return nil
	}
	if f := cmp.Or(checkFinitePlace("min", x.Min), checkFinitePlace("max", x.Max)); f != nil {
		return f
	}
	for axis, least := range x.Min {
		if x.Max[axis] < least {
			return faultf("max", "is less than min in %c; give the least corner as min", "xyz"[axis])
		}
	}
	return nil
}

func checkParts(parts []string) *fault {
	return each("parts", parts, func(hash string) *fault { return checkHash("", hash) })
}

func checkDistinct[T interface{ GetName() string }](list string, items []T) *fault {
	seen := make(map[string]bool, len(items))
	return each(list, items, func(item T) *fault {
		if seen[item.GetName()] {
			return faultf("name", "%q is used twice; records belong to a name, so each needs its own", item.GetName())
		}
		seen[item.GetName()] = true
		return nil
	})
}

func (x *Actor) check() *fault {
	return cmp.Or(
		checkName("name", x.GetName()),
		checkOptionalPlace("at", x.GetAt()),
		checkRotation(x.GetRotation()),
		checkScale(x.GetScale()),
		checkFinite("at", x.GetAt()...),
		checkFinite("rotation", x.GetRotation()...),
		checkFinite("scale", x.GetScale()...),
		checkDesignedValues(x.GetValues()),
		x.checkContents(),
	)
}

// checkContents checks what a spawned actor's own design can hold too.
func (x *Actor) checkContents() *fault {
	return cmp.Or(
		checkBaseClasses(x.GetBaseClasses()),
		x.GetInstances().check().in("instances"),
		each("components", x.GetComponents(), (*Component).check),
		checkDistinct("components", x.GetComponents()),
		x.GetHandlers().check().in("handlers"),
		x.GetTargets().check().in("targets"),
	)
}

func (x *Component) check() *fault {
	return cmp.Or(
		checkName("name", x.GetName()),
		checkName("mesh", x.GetMesh()),
		checkRange("custom_count", float64(x.GetCustomCount()), 0, MaxCustomValues),
		each("instances", x.GetInstances(), (*Instance).checkDesigned),
	)
}

func (x *Instance) checkDesigned() *fault {
	return cmp.Or(
		x.check(),
		checkFinite("at", x.GetAt()...),
		checkFinite("rotation", x.GetRotation()...),
		checkFinite("scale", x.GetScale()...),
		checkFinite("custom", x.GetCustom()...),
	)
}

func (x *Manifest) check() *fault {
	for _, level := range slices.Sorted(maps.Keys(x.GetLevels())) {
		if f := cmp.Or(checkName("name", level), checkHash(level, x.Levels[level])); f != nil {
			return f.in("levels")
		}
	}
	return cmp.Or(each("renames", x.GetRenames(), (*Rename).check), checkParts(x.GetParts()))
}

func (x *DesignSet) check() *fault {
	given := 0
	for _, set := range []bool{x.GetDesign() != nil, x.GetStaged() != "", x.GetManifest() != ""} {
		if set {
			given++
		}
	}
	if given != 1 {
		return faultf("", "needs exactly one of design, staged and manifest")
	}
	if size := (&DesignSet{Renames: x.Renames}).SizeVT(); size > MaxEventBytes {
		return tooLargef("renames", "have %d bytes; an event has at most %d", size, MaxEventBytes)
	}
	return cmp.Or(x.Design.check().in("design"), each("renames", x.Renames, (*Rename).check))
}
