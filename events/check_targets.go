package events

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

func (x *Handlers) check() *fault {
	if x == nil {
		return nil
	}
	m := x.ProtoReflect()
	return cmp.Or(
		checkRange("montages.blend_in", x.Montages.GetBlendIn(), 0, maxResetAfter),
		each("removed", x.Removed, func(kind HandlerKind_Value) *fault {
			switch field := m.Descriptor().Fields().ByName(protoreflect.Name(kind.String())); {
			case field == nil:
				return faultf("", "names no handler; name one, or remove the entry")
			case m.Has(field):
				return faultf("", "%s is both attached and removed here; keep one of the two", kind)
			}
			return nil
		}),
	)
}

func (x *Targets) check() *fault {
	if x == nil {
		return nil
	}
	return cmp.Or(
		checkPageable(x.SizeVT()),
		checkNamed("materials", x.Materials), each("materials", x.Materials, (*MaterialTarget).check),
		checkNamed("timelines", x.Timelines), each("timelines", x.Timelines, func(t *TimelineTarget) *fault { return checkLength(t.GetLength()) }),
		x.Sequence.GetAsset().check().in("sequence.asset"),
		checkNamed("montages", x.Montages), each("montages", x.Montages, (*MontageTarget).check),
		checkNamed("audio", x.Audio), each("audio", x.Audio, func(t *SoundTarget) *fault { return t.GetAsset().check().in("asset") }),
		checkNamed("clips", x.Clips), each("clips", x.Clips, (*Clip).check),
	)
}

func checkPageable(size int) *fault {
	if size > maxTargetBytes {
		return tooLargef("", "has %d bytes, and the most is %d; list only what play can change", size, maxTargetBytes)
	}
	return nil
}

func checkLength(length float64) *fault { return checkSeconds("length", &length) }

func (x *Clip) check() *fault {
	return cmp.Or(checkLength(x.GetLength()), checkFinite("frame_rate", x.GetFrameRate()), checkSeconds("frame_rate", new(x.GetFrameRate())))
}

func (x *MaterialTarget) check() *fault {
	return cmp.Or(
		checkFinite("custom_data", x.GetCustomData()...),
		checkDistinct("slots", x.GetSlots()),
		each("slots", x.GetSlots(), func(slot *MaterialSlot) *fault {
			if slot.GetAsDesigned() {
				return faultf("as_designed", "belongs in an event; leave it out")
			}
			return checkDefaults(slot.GetParameters())
		}),
	)
}

func checkDefaults(parameters []*Parameter) *fault {
	return cmp.Or(checkNamed("parameters", parameters), each("parameters", parameters, func(p *Parameter) *fault {
		if p.Type() == "" {
			return faultf("", "needs its default, which gives its type: give one value, such as scalar, or vector with four numbers")
		}
		return p.check()
	}))
}

// Type returns the name of the field that holds the parameter's value, such as "scalar", or "" if it has none.
func (x *Parameter) Type() string {
	if types := x.types(); len(types) > 0 {
		return types[0]
	}
	return ""
}

func (x *Parameter) types() (set []string) {
	if x == nil {
		return nil
	}
	for _, value := range []struct {
		field string
		isSet bool
	}{
		{"scalar", x.Scalar != nil}, {"vector", len(x.Vector) > 0}, {"double_vector", len(x.DoubleVector) > 0},
		{"texture", x.Texture != nil}, {"texture_collection", x.TextureCollection != nil},
		{"runtime_virtual_texture", x.RuntimeVirtualTexture != nil}, {"sparse_volume_texture", x.SparseVolumeTexture != nil},
		{"font", x.Font != nil || x.FontPage != 0},
	} {
		if value.isSet {
			set = append(set, value.field)
		}
	}
	return set
}

// Check returns an *Error unless the parameter has at most one value, and an engine can take that.
func (x *Parameter) Check() error { return x.check().err() }

func (x *Parameter) check() *fault {
	if types := x.types(); len(types) > 1 {
		return faultf("", "has both %s and %s; a parameter has one type", types[0], types[1])
	}
	if n := len(x.GetVector()) + len(x.GetDoubleVector()); n != 0 && n != 4 {
		return faultf(x.Type(), "needs four numbers, not %d", n)
	}
	return cmp.Or(checkFinite("scalar", x.GetScalar()), checkFinite("vector", x.GetVector()...), checkFinite("double_vector", x.GetDoubleVector()...))
}

func (x *MontageTarget) check() *fault {
	return cmp.Or(checkNamed("montages", x.GetMontages()), each("montages", x.GetMontages(), (*Montage).check))
}

func (x *Montage) check() *fault {
	before := -1.0
	return cmp.Or(checkLength(x.GetLength()), checkNamed("sections", x.GetSections()), each("sections", x.GetSections(), func(s *MontageSection) *fault {
		if start := s.GetStart(); !(start >= 0 && start > before && start < x.Length) {
			return faultf("start", "%g is out of order: sections start one after another, from 0 to less than the montage's length", start)
		}
		before = s.GetStart()
		if s.GetNext() != "" && !slices.ContainsFunc(x.Sections, func(o *MontageSection) bool { return o.GetName() == *s.Next }) {
			return faultf("next", "the montage has no section %q; name one, or none", *s.Next)
		}
		return nil
	}))
}

func (x *ParameterCollection) check() *fault {
	return cmp.Or(
		checkName("name", x.GetName()),
		checkPageable(x.SizeVT()),
		checkDefaults(x.GetParameters()),
		each("parameters", x.GetParameters(), func(p *Parameter) *fault {
			if p.Type() != "scalar" && p.Type() != "vector" {
				return faultf(p.Type(), "a collection holds only scalars and vectors")
			}
			return nil
		}),
	)
}
