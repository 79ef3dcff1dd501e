package columns

import (
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// ErrMalformed is the error for bytes that no [Writer] has made.
var ErrMalformed = errors.New("its columns can't be read")

// Record is one record of the log.
type Record struct {
	// Events counts its events.
	Events uint64
	Bytes  []byte
}

// Read puts the records of an encoding together again.
func Read(encoded []byte) ([]Record, error) {
	var r reader
	size := r.varint(&encoded)
	for _, column := range r.table.columns() {
		*column = r.string(&encoded)
	}
	if r.err != nil || len(encoded) > 0 || size > MaxBytes {
		return nil, ErrMalformed
	}
	r.out = make([]byte, 0, size)

	var records []Record
	for len(r.table.events) > 0 && r.err == nil {
		events := r.varint(&r.table.events)
		start := len(r.out)
		r.message(0)
		r.require(len(r.out) > start)
		records = append(records, Record{Events: events, Bytes: r.out[start:len(r.out):len(r.out)]})
	}
	r.require(len(r.out) == int(size))
	for _, column := range r.table.columns() {
		r.require(len(*column) == 0)
	}
	if r.err != nil {
		return nil, r.err
	}
	return records, nil
}

// reader uses up a table's columns from their fronts. It keeps its first error, and stops at the end of that message.
type reader struct {
	table table
	// shapes and names are the entries that have been met.
	shapes [depths][][]step
	names  [][]byte
	// out never grows beyond its capacity, which is the size that the encoding gives.
	out []byte
	err error
}

type step struct {
	op     op
	number uint64
	text   []byte
}

// message writes the next message of a depth.
func (r *reader) message(depth int) {
	t := &r.table
	for _, s := range r.shape(depth) {
		if s.op == opMessages {
			r.messages(s, depth+1)
			continue
		}
		r.write(s.text)
		switch s.op {
		case opText:
		case opVarint:
			r.writeVarint(r.varint(&t.varints))
		case opDouble:
			r.write(r.take(&t.doubles, 8))
		case opBytes:
			r.writeString(r.string(&t.plain))
		case opRest:
			r.write(r.string(&t.plain))
		case opName:
			r.writeString(r.name())
		case opPlace:
			r.writeString(r.take(&t.places, placeBytes))
		default:
			r.require(false)
		}
	}
}

func (r *reader) messages(s step, depth int) {
	r.require(depth < depths)
	for n := s.number; n > 0 && r.err == nil; n-- {
		r.write(s.text)
		// The length comes first and is known last. It nearly always takes one byte, so that much is left for it.
		at := len(r.out)
		r.writeVarint(0)
		r.message(depth)
		if r.err == nil {
			r.setLength(at)
		}
	}
}

// setLength puts the length of all that follows a byte in its place.
func (r *reader) setLength(at int) {
	length := len(r.out) - at - 1
	if length < 0x80 {
		r.out[at] = byte(length)
		return
	}
	size := protowire.SizeVarint(uint64(length))
	r.write(make([]byte, size-1))
	if r.err == nil {
		copy(r.out[at+size:], r.out[at+1:])
		binary.PutUvarint(r.out[at:], uint64(length))
	}
}

func (r *reader) shape(depth int) []step {
	d := &r.table.shapes[depth]
	number := r.varint(&d.uses)
	if number > 0 {
		return earlier(r, r.shapes[depth], number)
	}
	var shape []step
	for entry := r.string(&d.entries); len(entry) > 0 && r.err == nil; {
		var s step
		s.op = op(r.varint(&entry))
		s.number = r.varint(&entry)
		s.text = r.string(&entry)
		// Every step writes something, so that the size bounds the time too.
		r.require(s.op != opText || len(s.text) > 0)
		r.require(s.op != opMessages || s.number > 0)
		shape = append(shape, s)
	}
	r.shapes[depth] = append(r.shapes[depth], shape)
	return shape
}

func (r *reader) name() []byte {
	d := &r.table.names
	number := r.varint(&d.uses)
	if number > 0 {
		return earlier(r, r.names, number)
	}
	name := r.string(&d.entries)
	r.names = append(r.names, name)
	return name
}

// earlier returns a dictionary's entry by its number, which counts from 1.
func earlier[T any](r *reader, entries [][]T, number uint64) []T {
	if number > uint64(len(entries)) {
		r.require(false)
		return nil
	}
	return entries[number-1]
}

func (r *reader) require(ok bool) {
	if !ok && r.err == nil {
		r.err = ErrMalformed
	}
}

func (r *reader) varint(column *[]byte) uint64 {
	v, end := varintAt(*column, 0)
	if end < 0 {
		r.require(false)
		return 0
	}
	*column = (*column)[end:]
	return v
}

func (r *reader) take(column *[]byte, n uint64) []byte {
	if n > uint64(len(*column)) {
		r.require(false)
		return nil
	}
	taken := (*column)[:n]
	*column = (*column)[n:]
	return taken
}

func (r *reader) string(column *[]byte) []byte { return r.take(column, r.varint(column)) }

func (r *reader) write(data []byte) {
	if len(data) > cap(r.out)-len(r.out) {
		r.require(false)
		return
	}
	r.out = append(r.out, data...)
}

func (r *reader) writeVarint(v uint64) {
	if protowire.SizeVarint(v) > cap(r.out)-len(r.out) {
		r.require(false)
		return
	}
	r.out = binary.AppendUvarint(r.out, v)
}

func (r *reader) writeString(data []byte) {
	r.writeVarint(uint64(len(data)))
	r.write(data)
}
