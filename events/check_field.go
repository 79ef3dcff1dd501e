package events

import (
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/structpb"
)

// CheckWorld returns an Invalid error unless name can name a world.
func CheckWorld(name string) error {
	valid := name != "" && len(name) <= maxWorldNameBytes
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || i > 0 && (c == '_' || c == '-')
	}
	if !valid {
		return faultf("world", "%.80q is not a world's name: use up to %d of a-z, 0-9, _ and -, starting with a letter or digit",
			name, maxWorldNameBytes).err()
	}
	return nil
}

// CheckName returns an Invalid error that names field unless name can name a
// shard, level, actor or anything else but a world.
func CheckName(field, name string) error {
	return checkName(field, name).err()
}

func checkName(field, name string) *fault {
	if name == "" {
		return faultf(field, "is missing")
	}
	return checkOptionalName(field, name)
}

// checkValueName checks a key of the map in a field.
func checkValueName(field, name string) *fault {
	if name == "" {
		return faultf(field, "has an empty name; give each entry one")
	}
	return checkOptionalName(field, name)
}

func checkOptionalName(field, name string) *fault {
	if len(name) > MaxNameBytes {
		return faultf(field, "has %d bytes; a name has at most %d", len(name), MaxNameBytes)
	}
	for i := range len(name) {
		if c := name[i]; c < ' ' || c > '~' {
			return checkUnicodeName(field, name)
		}
	}
	return nil
}

func checkUnicodeName(field, name string) *fault {
	if !utf8.ValidString(name) {
		return faultf(field, "%q is not UTF-8", name)
	}
	for _, r := range name {
		if unicode.IsControl(r) {
			return faultf(field, "%q holds a control character; leave it out", name)
		}
	}
	return nil
}

func checkHash(field, hash string) *fault {
	if b, err := hex.DecodeString(hash); err != nil || len(b) != 32 {
		return faultf(field, "%.80q is not a hash: use the 64 hex digits that the service gave", hash)
	}
	return nil
}

func checkOptionalHash(field, hash string) *fault {
	if hash == "" {
		return nil
	}
	return checkHash(field, hash)
}

// checkPlace lets NaN and infinity pass: in play they cost only their own event (I12).
func checkPlace(field string, place []float64) *fault {
	if len(place) != 3 {
		return faultf(field, "needs three numbers [x, y, z], not %d", len(place))
	}
	for _, v := range place {
		if math.Abs(v) > MaxCoordinate && !math.IsInf(v, 0) {
			return faultf(field, "%g is beyond ±%g cm", v, MaxCoordinate)
		}
	}
	return nil
}

func checkOptionalPlace(field string, place []float64) *fault {
	if len(place) == 0 {
		return nil
	}
	return checkPlace(field, place)
}

func checkFinitePlace(field string, place []float64) *fault {
	if f := checkPlace(field, place); f != nil {
		return f
	}
	return checkFinite(field, place...)
}

func checkFinite[F float32 | float64](field string, values ...F) *fault {
	for _, v := range values {
		if f := float64(v); math.IsNaN(f) || math.IsInf(f, 0) {
			return faultf(field, "%g is not a finite number", f)
		}
	}
	return nil
}

func checkRotation[F float32 | float64](rotation []F) *fault {
	switch {
	case len(rotation) == 0:
		return nil
	case len(rotation) != 4:
		return faultf("rotation", "needs a quaternion [x, y, z, w], not %d numbers", len(rotation))
	case [4]F(rotation) == [4]F{}:
		return faultf("rotation", "is all zeros; no rotation is [0, 0, 0, 1]")
	}
	return nil
}

func checkScale(scale []float32) *fault {
	if len(scale) != 0 && len(scale) != 3 {
		return faultf("scale", "needs three numbers [x, y, z], not %d", len(scale))
	}
	return nil
}

func checkRange(field string, v, low, high float64) *fault {
	if v >= low && v <= high {
		return nil
	}
	plain := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	return faultf(field, "%g is out of range: use %s to %s", v, plain(low), plain(high))
}

func checkSeconds(field string, seconds *float64) *fault {
	if seconds == nil || *seconds >= 0 && !math.IsInf(*seconds, 0) {
		return nil
	}
	return faultf(field, "%g is not a time: use seconds, 0 or more", *seconds)
}

func checkValues(values map[string]*structpb.Value) *fault { return checkNamedValues("values", values) }

func checkNamedValues(field string, values map[string]*structpb.Value) *fault {
	if len(values) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if f := checkValueName(field, name); f != nil {
			return f
		}
		switch v := values[name].GetKind().(type) {
		case *structpb.Value_NumberValue, *structpb.Value_BoolValue, *structpb.Value_NullValue:
		case *structpb.Value_StringValue:
			if len(v.StringValue) > maxValueBytes || !utf8.ValidString(v.StringValue) {
				return faultf(field+"."+name, "a text must be UTF-8 of at most %d bytes", maxValueBytes)
			}
		default:
			return faultf(field+"."+name, "must be a number, a text, a boolean, or null for none")
		}
	}
	return nil
}

// checkKnown refuses what binary decoding kept as unknown.
func checkKnown(unknown []byte) *fault {
	if len(unknown) == 0 {
		return nil
	}
	number, _, _ := protowire.ConsumeTag(unknown)
	return faultf("", "unknown field number %d; is the service older than the client?", number)
}

// checkUnset refuses a field that only the service may write.
func checkUnset(field string, set bool) *fault {
	if set {
		return faultf(field, "is set by the service; leave it out")
	}
	return nil
}

func checkSwitch(field string, on *bool) *fault {
	if on == nil {
		return faultf(field, "is missing: give true or false")
	}
	return nil
}

//nolint:unused // The generated checks call it for a needed field that is no name, place or switch.
func checkGiven(field string, given bool) *fault {
	if !given {
		return faultf(field, "is missing")
	}
	return nil
}
