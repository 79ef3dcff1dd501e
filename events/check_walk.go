package events

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

// checkShape finds what decoding lets through in any message: unknown fields,
// unknown choices and texts that aren't names. It uses reflection, so the
// frequent messages are checked by hand instead.
func checkShape(m proto.Message) *fault {
	return walkMessage(m.ProtoReflect(), 0)
}

func walkMessage(m protoreflect.Message, depth int) *fault {
	if depth > maxNesting {
		return tooLargef("", "is nested more than %d deep", maxNesting)
	}
	switch known := m.Interface().(type) {
	case *structpb.Value:
		return nil // Left to checkValues, which allows any text.
	case *Instance:
		return checkKnown(known.unknownFields)
	}
	if f := checkKnown(m.GetUnknown()); f != nil {
		return f
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); m.Has(field) {
			if f := walkField(field, m.Get(field), depth); f != nil {
				return f
			}
		}
	}
	return nil
}

func walkField(field protoreflect.FieldDescriptor, value protoreflect.Value, depth int) *fault {
	name := string(field.Name())
	switch {
	case field.IsMap():
		var keys []protoreflect.MapKey
		for key := range value.Map().Range {
			keys = append(keys, key)
		}
		slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			f := cmp.Or(checkOptionalName("", key.String()), walkValue(field.MapValue(), value.Map().Get(key), depth))
			if f != nil {
				return f.in(name)
			}
		}
	case field.IsList():
		for i := range value.List().Len() {
			if f := walkValue(field, value.List().Get(i), depth); f != nil {
				return f.at(name, i)
			}
		}
	default:
		return walkValue(field, value, depth).in(name)
	}
	return nil
}

func walkValue(field protoreflect.FieldDescriptor, value protoreflect.Value, depth int) *fault {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return walkMessage(value.Message(), depth+1)
	case protoreflect.StringKind:
		return checkOptionalName("", value.String())
	case protoreflect.EnumKind:
		if field.Enum().Values().ByNumber(value.Enum()) == nil {
			return faultf("", "%d is not one of its choices", value.Enum())
		}
	default:
	}
	return nil
}
