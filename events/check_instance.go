package events

import "cmp"

type componentNamer interface {
	GetActor() string
	GetComponent() string
}

func checkComponentName(x componentNamer) *fault {
	return cmp.Or(checkName("actor", x.GetActor()), checkName("component", x.GetComponent()))
}

func (x *InstanceRemoved) check() *fault {
	if f := checkComponentName(x); f != nil {
		return f
	}
	return cmp.Or(
		checkKnown(x.unknownFields),
		checkPlace("at", x.At),
		checkUnset("mesh", x.Mesh != ""),
		checkUnset("unmatched", x.Unmatched),
		checkUnset("origin", x.Origin != 0),
		checkUnset("removed_at", x.RemovedAt != nil),
	)
}

func (x *InstanceChanged) check() *fault {
	if f := checkComponentName(x); f != nil {
		return f
	}
	f := cmp.Or(
		checkKnown(x.unknownFields),
		checkPlace("at", x.At),
		checkOptionalPlace("to", x.To),
		checkRotation(x.Rotation),
		checkScale(x.Scale),
		checkValues(x.Values),
		checkUnset("mesh", x.Mesh != ""),
		checkUnset("unmatched", x.Unmatched),
		checkUnset("origin", x.Origin != 0),
		checkUnset("to_nth", x.ToNth != 0),
		checkUnset("as_designed", len(x.AsDesigned) > 0),
		checkUnset("revived", x.Revived),
	)
	if f == nil && len(x.To)+len(x.Rotation)+len(x.Scale)+len(x.Custom)+len(x.Values) == 0 && x.Animation == nil {
		return faultf("", "changes nothing: give to, rotation, scale, custom, animation or values")
	}
	return f
}

func (x *InstanceAdded) check() *fault {
	if f := checkComponentName(x); f != nil {
		return f
	}
	return cmp.Or(
		checkKnown(x.unknownFields),
		checkPlace("at", x.At),
		checkRotation(x.Rotation),
		checkScale(x.Scale),
		checkValues(x.Values),
		checkUnset("nth", x.Nth != 0),
		checkUnset("origin", x.Origin != 0),
		checkUnset("mesh", x.Mesh != ""),
		checkUnset("unmatched", x.Unmatched),
	)
}

func (x *ComponentAdded) check() *fault {
	return cmp.Or(
		checkComponentName(x),
		checkName("mesh", x.GetMesh()),
		checkRange("custom_count", float64(x.GetCustomCount()), 0, MaxCustomValues),
	)
}

func (x *ComponentSynced) check() *fault {
	if x.GetStaged() != "" && len(x.GetInstances()) > 0 {
		return faultf("", "takes instances or staged, not both")
	}
	return cmp.Or(
		checkComponentName(x),
		checkOptionalHash("staged", x.GetStaged()),
		each("instances", x.GetInstances(), (*Instance).check),
	)
}

func (x *Instance) check() *fault {
	return cmp.Or(checkPlace("at", x.GetAt()), checkRotation(x.GetRotation()), checkScale(x.GetScale()))
}

func (x *ChangesUndone) check() *fault {
	return each("instances", x.GetInstances(), func(u *UndoneChange) *fault {
		return cmp.Or(checkComponentName(u), checkFinitePlace("at", u.GetAt()))
	})
}
