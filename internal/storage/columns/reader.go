package columns

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/model/design"
)

// ErrMalformed is the error for bytes that no [Writer] has made.
var ErrMalformed = errors.New("its columns can't be read")

// Reader puts records together, and keeps its memory for the next. The zero Reader is ready, and one is not safe for
// concurrent use.
//
// It uses up a table's columns from their fronts. It keeps its first error, and stops at the end of that piece.
type Reader struct {
	table   table
	designs Designs
	// out has the records, and rest is the part of them that has yet to be written.
	out, rest []byte
	err       error

	// The dictionaries' entries point to where they were first written.
	templates     []template
	levels, names [][]byte
	// level is the number of the one that was last used, or 0. lists has the places of each, once they are needed.
	level int
	lists []*design.PlaceList
	// pending places are copied together, so that their misses of the processor's cache overlap.
	pending []placeCopy
}

// Read puts the records of an encoding together again. They last until its next call.
// It asks only for the designs that it needs, and returns their errors.
func (r *Reader) Read(encoded []byte, designs Designs) ([]Record, error) {
	r.designs = designs
	defer r.reset()
	columns := r.table.columns()
	for _, column := range columns {
		*column = r.string(&encoded)
	}
	r.require(len(encoded) == 0)
	records := r.records()
	for len(r.table.templates.uses) > 0 && r.err == nil {
		r.piece()
	}
	r.flushPlaces()
	r.require(len(r.rest) == 0)
	for _, column := range columns {
		r.require(len(*column) == 0)
	}
	if r.err != nil {
		return nil, r.err
	}
	return records, nil
}

// reset keeps the reader's own memory, and lets go of the caller's.
func (r *Reader) reset() {
	clear(r.pending[:cap(r.pending)])
	*r = Reader{out: r.out, templates: r.templates[:0], names: r.names[:0], pending: r.pending}
}

type template struct {
	piece []byte
	holes []hole
}

type placeCopy struct{ to, from *design.StoredPlace }

const copiesAtOnce = 64

// records makes room for them all, and returns each with its part of that.
func (r *Reader) records() []Record {
	var size uint64
	for column := r.table.records; len(column) > 0 && r.err == nil; {
		r.varint(&column)
		next := r.varint(&column)
		r.require(next > 0 && next <= MaxBytes-size)
		size += next
	}
	if r.err != nil {
		return nil
	}
	r.out = slices.Grow(r.out[:0], int(size))
	r.rest = r.out[:size]
	var records []Record
	for rest := r.rest; len(r.table.records) > 0; {
		events := r.varint(&r.table.records)
		records = append(records, Record{Events: events, Bytes: r.take(&rest, r.varint(&r.table.records))})
	}
	return records
}

// piece writes the next one.
func (r *Reader) piece() {
	t := &r.table
	piece, holes := r.template()
	if r.err != nil {
		return
	}
	for _, h := range holes {
		value := piece[h.start:h.end]
		switch h.source {
		case fromNames:
			r.name(value, &t.names, &r.names)
		case fromLevels:
			r.level = r.name(value, &t.levels, &r.levels)
		case fromPlaces:
			r.place((*design.StoredPlace)(value))
		default:
			copy(value, r.take(&t.values[h.source], uint64(len(value))))
		}
	}
}

// template writes the next piece, but for its holes.
func (r *Reader) template() (piece []byte, holes []hole) {
	number := r.varint(&r.table.templates.uses)
	if number == 0 {
		return r.newTemplate()
	}
	if number > uint64(len(r.templates)) {
		r.require(false)
		return nil, nil
	}
	t := &r.templates[number-1]
	piece = r.take(&r.rest, uint64(len(t.piece)))
	copy(piece, t.piece)
	return piece, t.holes
}

func (r *Reader) newTemplate() (piece []byte, holes []hole) {
	entries := &r.table.templates.entries
	encoded := r.string(entries)
	piece = r.take(&r.rest, r.varint(entries))
	// Neither a piece nor a hole is empty, so the records' size bounds the time too.
	r.require(len(piece) > 0)
	holes = make([]hole, 0, len(encoded)/3)
	rest := piece
	for len(encoded) > 0 && r.err == nil {
		text := r.take(&rest, r.varint(&encoded))
		copy(text, r.take(entries, uint64(len(text))))
		start := len(piece) - len(rest)
		size := len(r.take(&rest, r.varint(&encoded)))
		from := r.varint(&encoded)
		r.require(size > 0 && (from < uint64(fromPlaces) || from == uint64(fromPlaces) && size == placeBytes))
		holes = append(holes, hole{start: start, end: start + size, source: source(from)})
	}
	copy(rest, r.take(entries, uint64(len(rest))))
	r.templates = append(r.templates, template{piece: piece, holes: holes})
	return piece, holes
}

// name fills a hole with the next name of a dictionary, and returns its number.
func (r *Reader) name(value []byte, d *dictionary, names *[][]byte) int {
	number := r.varint(&d.uses)
	if number > uint64(len(*names)) {
		r.require(false)
		return 0
	}
	if number > 0 {
		name := (*names)[number-1]
		r.require(len(name) == len(value))
		copy(value, name)
		return int(number)
	}
	var last []byte
	if len(*names) > 0 {
		last = (*names)[len(*names)-1]
	}
	shared := r.take(&last, r.varint(&d.entries))
	r.require(len(shared) <= len(value))
	rest := value[copy(value, shared):]
	copy(rest, r.take(&d.entries, uint64(len(rest))))
	*names = append(*names, value)
	return len(*names)
}

// place fills a hole with the next place, by the next flushPlaces.
func (r *Reader) place(to *design.StoredPlace) {
	number := r.varint(&r.table.instances)
	if number == 0 {
		copy(to[:], r.take(&r.table.places, uint64(placeBytes)))
		return
	}
	from := r.placeList().Place(number - 1)
	if from == nil {
		r.require(false)
		return
	}
	r.pending = append(r.pending, placeCopy{to: to, from: from})
	if len(r.pending) == copiesAtOnce {
		r.flushPlaces()
	}
}

func (r *Reader) flushPlaces() {
	for _, p := range r.pending {
		*p.to = *p.from
	}
	r.pending = r.pending[:0]
}

// placeList returns that of the level that was last used, or nil.
func (r *Reader) placeList() *design.PlaceList {
	if r.level == 0 || r.err != nil {
		return nil
	}
	for len(r.lists) < r.level {
		r.lists = append(r.lists, nil)
	}
	list := &r.lists[r.level-1]
	if *list == nil {
		*list, r.err = r.designs(string(r.levels[r.level-1]))
	}
	return *list
}

func (r *Reader) require(ok bool) {
	if !ok && r.err == nil {
		r.err = ErrMalformed
	}
}

func (r *Reader) varint(column *[]byte) uint64 {
	if data := *column; len(data) > 0 && data[0] < 0x80 { // So are most.
		*column = data[1:]
		return uint64(data[0])
	}
	v, size := protowire.ConsumeVarint(*column)
	if size < 0 {
		r.require(false)
		return 0
	}
	*column = (*column)[size:]
	return v
}

// take cuts some bytes off the front of a column, or returns nil if it has too few.
func (r *Reader) take(column *[]byte, size uint64) []byte {
	if size > uint64(len(*column)) {
		r.require(false)
		return nil
	}
	taken := (*column)[:size:size]
	*column = (*column)[size:]
	return taken
}

func (r *Reader) string(column *[]byte) []byte { return r.take(column, r.varint(column)) }
