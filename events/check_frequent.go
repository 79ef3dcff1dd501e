package events

// frequent stands for a body that comes too often for [checkShape]. It needs none, since its fields' own checks cover
// all its texts, and it has no choices and no messages but values.
type frequent struct {
	// unknown is the body's unknown fields.
	unknown    []byte
	mayBeLarge bool
}

func asFrequent(body body) (_ frequent, ok bool) {
	switch x := body.(type) {
	case *InstanceRemoved:
		return frequent{unknown: x.unknownFields}, true
	case *InstanceChanged:
		hasValues := len(x.Values)+len(x.Add)+len(x.Expect) > 0
		return frequent{unknown: x.unknownFields, mayBeLarge: hasValues || len(x.Custom) > MaxCustomValues}, true
	case *InstanceAdded:
		return frequent{unknown: x.unknownFields, mayBeLarge: len(x.Values) > 0 || len(x.Custom) > MaxCustomValues}, true
	case *ActorChanged:
		return frequent{unknown: x.unknownFields, mayBeLarge: true}, x.HeldBy == nil && x.Parent == nil
	case *PlayerChanged:
		return frequent{unknown: x.unknownFields, mayBeLarge: true}, len(x.GameRecords) == 0
	default:
		return frequent{}, false
	}
}
