package columns

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// Writer takes records apart. The zero Writer is ready, and one is not safe for concurrent use.
type Writer struct {
	table table
	size  int

	shapes [depths]index
	names  index
	// drafts holds a buffer for the shape that is being made at each depth.
	drafts [depths][]byte
}

// Reset empties the writer, and keeps its memory.
func (w *Writer) Reset() {
	for _, column := range w.table.columns() {
		*column = (*column)[:0]
	}
	for _, shapes := range w.shapes {
		clear(shapes)
	}
	clear(w.names)
	w.size = 0
}

// Size returns the bytes of the records that have been added. It must not pass [MaxBytes].
func (w *Writer) Size() int { return w.size }

// Add copies in the next record, which must not be empty.
func (w *Writer) Add(record Record) {
	w.size += len(record.Bytes)
	w.table.events = binary.AppendUvarint(w.table.events, record.Events)
	w.addMessage(record.Bytes, recordLayout, 0)
}

// AppendTo appends the encoding of the records that have been added.
func (w *Writer) AppendTo(buf []byte) []byte {
	buf = binary.AppendUvarint(buf, uint64(w.size))
	for _, column := range w.table.columns() {
		buf = protowire.AppendBytes(buf, *column)
	}
	return buf
}

// addMessage moves a message's values to the columns, and notes the shape that is left.
func (w *Writer) addMessage(message []byte, fields layout, depth int) {
	t := &w.table
	shape := w.drafts[depth][:0]
	// The bytes before done are accounted for. Those from there to next will be the string of the coming step.
	done, next := 0, 0
	for next < len(message) {
		f, ok := fieldAt(message, next)
		if !ok {
			shape = appendStep(shape, opRest, 0, message[done:next])
			t.plain = protowire.AppendBytes(t.plain, message[next:])
			done = len(message)
			break
		}
		text := message[done:f.afterTag]
		value := message[f.value:f.end]
		treat := fields.of(f.number)
		switch {
		case f.wireType == protowire.VarintType:
			shape = appendStep(shape, opVarint, 0, text)
			t.varints = append(t.varints, value...)
		case f.wireType == protowire.Fixed64Type:
			shape = appendStep(shape, opDouble, 0, text)
			t.doubles = append(t.doubles, value...)
		case treat.role == inShape:
			next = f.end
			continue
		case treat.role == inNames:
			shape = appendStep(shape, opName, 0, text)
			w.names.use(&t.names, value)
		case treat.role == place && len(value) == placeBytes:
			shape = appendStep(shape, opPlace, 0, text)
			t.places = append(t.places, value...)
		case treat.role == nested:
			if done < next {
				shape = appendStep(shape, opText, 0, message[done:next])
			}
			tag := message[next:f.afterTag]
			var count int
			count, f.end = w.addMessages(message, f, treat.inner, depth+1)
			shape = appendStep(shape, opMessages, count, tag)
		default:
			shape = appendStep(shape, opBytes, 0, text)
			t.plain = append(t.plain, message[f.afterTag:f.end]...)
		}
		done = f.end
		next = f.end
	}
	if done < len(message) {
		shape = appendStep(shape, opText, 0, message[done:])
	}
	w.shapes[depth].use(&t.shapes[depth], shape)
	w.drafts[depth] = shape
}

// addMessages adds the message in the field first, and those that follow it under the same tag.
func (w *Writer) addMessages(outer []byte, first field, fields layout, depth int) (count, end int) {
	f := first
	for ok := true; ok && f.number == first.number && f.wireType == first.wireType; f, ok = fieldAt(outer, end) {
		w.addMessage(outer[f.value:f.end], fields, depth)
		count++
		end = f.end
	}
	return count, end
}

func appendStep(shape []byte, o op, number int, text []byte) []byte {
	shape = append(shape, byte(o))
	shape = binary.AppendUvarint(shape, uint64(number))
	shape = binary.AppendUvarint(shape, uint64(len(text)))
	return append(shape, text...)
}

// index finds the entries of a dictionary that is being written.
type index map[string]uint64

// use notes a use of an entry, and adds that if it is new.
func (x *index) use(d *dictionary, entry []byte) {
	number := (*x)[string(entry)]
	d.uses = binary.AppendUvarint(d.uses, number)
	if number > 0 {
		return
	}
	if *x == nil {
		*x = index{}
	}
	(*x)[string(entry)] = uint64(len(*x) + 1)
	d.entries = protowire.AppendBytes(d.entries, entry)
}
