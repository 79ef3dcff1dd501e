package columns

import "google.golang.org/protobuf/encoding/protowire"

// cutter cuts one record into pieces, and finds their holes.
type cutter struct {
	writer *Writer
	record []byte
	// start is where the piece begins that has yet to end. Its holes count from there.
	start int
	holes []hole
}

// message goes through the fields between two offsets. What is no field becomes one hole, with all that follows it.
func (c *cutter) message(at, end int, fields layout) {
	for at < end {
		f, ok := fieldAt(c.record[:end], at)
		if !ok {
			c.hole(at, end, fromStrings)
			return
		}
		switch f.wireType {
		case protowire.VarintType:
			c.hole(f.value, f.end, fromVarints)
		case protowire.BytesType:
			c.string(f, fields.of(f.number))
		default:
			c.hole(f.value, f.end, fromDoubles)
		}
		at = f.end
	}
}

func (c *cutter) string(f field, treat treatment) {
	switch treat.role {
	case inTemplate:
	case asString:
		c.hole(f.value, f.end, fromStrings)
	case asName:
		c.hole(f.value, f.end, fromNames)
	case asLevel:
		c.hole(f.value, f.end, fromLevels)
	case asPlace:
		if f.end-f.value == placeBytes {
			c.hole(f.value, f.end, fromPlaces)
		}
	case asMessage:
		c.message(f.value, f.end, treat.inner)
	case asPiece:
		c.endPiece(f.start)
		if c.writer.addFamiliar(c.record[f.start:f.end]) {
			c.start = f.end
			return
		}
		c.message(f.value, f.end, treat.inner)
		c.endPiece(f.end)
	}
}

func (c *cutter) hole(start, end int, from source) {
	if start < end {
		c.holes = append(c.holes, hole{start: start - c.start, end: end - c.start, source: from})
	}
}

func (c *cutter) endPiece(end int) {
	if c.start < end {
		c.writer.addPiece(c.record[c.start:end], c.holes)
	}
	c.start = end
	c.holes = c.holes[:0]
}

// field is one of a message's, by its offsets. The value of a string begins after its length.
type field struct {
	number            protowire.Number
	wireType          protowire.Type
	start, value, end int
}

func fieldAt(message []byte, at int) (f field, ok bool) {
	number, wireType, tagSize := protowire.ConsumeTag(message[at:])
	if tagSize < 0 {
		return f, false
	}
	f = field{number: number, wireType: wireType, start: at, value: at + tagSize}
	if wireType != protowire.BytesType {
		size := protowire.ConsumeFieldValue(number, wireType, message[f.value:])
		f.end = f.value + size
		return f, size >= 0
	}
	value, size := protowire.ConsumeBytes(message[f.value:])
	f.end = f.value + size
	f.value = f.end - len(value)
	return f, size >= 0
}
