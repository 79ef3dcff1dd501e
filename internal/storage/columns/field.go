package columns

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// field is one of a message's, by its offsets in that.
type field struct {
	number   protowire.Number
	wireType protowire.Type
	// A string's length lies between afterTag and value.
	afterTag, value, end int
}

// fieldAt reads a varint, a double or a string. It refuses all else, and whatever a reader would write differently.
func fieldAt(message []byte, at int) (f field, ok bool) {
	tag, afterTag := varintAt(message, at)
	if afterTag < 0 || tag > math.MaxInt32 {
		return f, false
	}
	f = field{number: protowire.Number(tag >> 3), wireType: protowire.Type(tag & 7), afterTag: afterTag, value: afterTag}
	switch f.wireType {
	case protowire.VarintType:
		_, f.end = varintAt(message, afterTag)
		return f, f.end >= 0
	case protowire.Fixed64Type:
		f.end = afterTag + 8
		return f, f.end <= len(message)
	case protowire.BytesType:
		var length uint64
		length, f.value = varintAt(message, afterTag)
		f.end = f.value + int(length)
		return f, f.value >= 0 && length <= uint64(len(message)-f.value)
	default:
		return f, false
	}
}

// varintAt returns a varint and the offset after it. That is -1 unless the varint is there, and in its shortest form.
func varintAt(data []byte, at int) (v uint64, end int) {
	if at < len(data) && data[at] < 0x80 { // So are nearly all tags and lengths.
		return uint64(data[at]), at + 1
	}
	v, n := protowire.ConsumeVarint(data[at:])
	if n != protowire.SizeVarint(v) {
		return 0, -1
	}
	return v, at + n
}
