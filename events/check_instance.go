package events

import "cmp"

// checkKey asks for a place, unless a uid names the instance.
func checkKey(at []float64, uid string) *fault {
	if uid != "" {
		return checkName("uid", uid)
	}
	if len(at) == 0 {
		return checkPlace("at", at)
	}
	return nil
}

func (x *InstanceRemoved) check() *fault {
	if f := checkKey(x.At, x.Uid); f != nil || x.RemovedAt == nil {
		return f
	}
	return checkFinite("removed_at", *x.RemovedAt)
}

func (x *InstanceAdded) check() *fault { return checkOptionalName("uid", x.Uid) }

func (x *InstanceChanged) check() *fault {
	if f := checkKey(x.At, x.Uid); f != nil {
		return f
	}
	if len(x.To)+len(x.Rotation)+len(x.Scale)+len(x.Custom)+len(x.Values)+len(x.Add)+len(x.Expect) == 0 && x.Animation == nil {
		return faultf("", "changes nothing: give to, rotation, scale, custom, animation, values or add")
	}
	return checkSums(x)
}

func (x *ComponentAdded) check() *fault {
	return checkRange("custom_count", float64(x.CustomCount), 0, MaxCustomValues)
}

func (x *ComponentSynced) check() *fault {
	if x.Staged != "" && len(x.Instances) > 0 {
		return faultf("", "takes instances or staged, not both")
	}
	return each("instances", x.Instances, (*Instance).check)
}

func (x *Instance) check() *fault {
	return cmp.Or(checkPlace("at", x.GetAt()), checkRotation(x.GetRotation()), checkScale(x.GetScale()))
}

func (x *ChangesUndone) check() *fault {
	return each("instances", x.GetInstances(), func(u *UndoneChange) *fault {
		return cmp.Or(checkName("actor", u.GetActor()), checkName("component", u.GetComponent()), checkFinitePlace("at", u.GetAt()))
	})
}
