package columns

import (
	"bytes"
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/model/design"
)

// Writer takes records apart. It must be reset before its first use, and is not safe for concurrent use.
type Writer struct {
	table  table
	size   int
	cutter cutter

	templates, levels, names index
	// stencils holds, for each size modulo their count, the holes of the last piece that was parsed.
	stencils [128]stencil
	// key is a buffer for looking a template up.
	key []byte

	designs Designs
	// level is the number of the one that was last used, or 0. lists has the places of each, if they were asked for.
	level int
	lists map[int]*design.PlaceList
	// pending places are all in that level. They are looked up together, which is faster.
	pending []*design.StoredPlace
	numbers []int
}

// stencil is the holes of pieces of one size, as a list and as a template's entry has them.
type stencil struct {
	size    int
	holes   []hole
	encoded []byte
}

// Reset empties the writer, and keeps its memory. The coming records' places are looked up in designs.
func (w *Writer) Reset(designs Designs) {
	for _, column := range w.table.columns() {
		*column = (*column)[:0]
	}
	w.size = 0
	w.templates.reset()
	w.levels.reset()
	w.names.reset()
	w.designs = designs
	w.level = 0
	clear(w.lists)
}

// Size returns the bytes of the records that have been added. It must not pass [MaxBytes].
func (w *Writer) Size() int { return w.size }

// Add copies in the next record, which must not be empty.
func (w *Writer) Add(record Record) {
	size := len(record.Bytes)
	w.size += size
	w.table.records = binary.AppendUvarint(w.table.records, record.Events)
	w.table.records = binary.AppendUvarint(w.table.records, uint64(size))

	w.cutter = cutter{writer: w, record: record.Bytes, holes: w.cutter.holes}
	w.cutter.message(0, size, recordLayout)
	w.cutter.endPiece(size)
	w.cutter.record = nil
	w.flushPlaces()
}

// AppendTo appends the encoding of the records that have been added.
func (w *Writer) AppendTo(buf []byte) []byte {
	for _, column := range w.table.columns() {
		buf = protowire.AppendBytes(buf, *column)
	}
	return buf
}

// addPiece adds a piece whose holes are known.
func (w *Writer) addPiece(piece []byte, holes []hole) {
	s := &w.stencils[len(piece)%len(w.stencils)]
	s.size = len(piece)
	s.holes = append(s.holes[:0], holes...)
	s.encoded = s.encoded[:0]
	last := 0
	for _, h := range holes {
		s.encoded = binary.AppendUvarint(s.encoded, uint64(h.start-last))
		s.encoded = binary.AppendUvarint(s.encoded, uint64(h.end-h.start))
		s.encoded = append(s.encoded, byte(h.source))
		last = h.end
	}

	entry := w.templateOf(piece, s)
	number := w.templates.number(entry)
	if number == 0 {
		w.templates.add(entry)
		w.table.templates.entries = append(w.table.templates.entries, entry...)
	}
	w.addValues(piece, number, s.holes)
}

// addFamiliar is the fast path, which parses nothing. A piece nearly always has the holes of the last one of its size.
// It is added if cutting those out leaves a template that is known.
func (w *Writer) addFamiliar(piece []byte) (ok bool) {
	s := &w.stencils[len(piece)%len(w.stencils)]
	if s.size != len(piece) {
		return false
	}
	number := w.templates.number(w.templateOf(piece, s))
	if number == 0 {
		return false
	}
	w.addValues(piece, number, s.holes)
	return true
}

// templateOf returns the entry of a piece's template, which lasts until the next call.
func (w *Writer) templateOf(piece []byte, s *stencil) []byte {
	key := protowire.AppendBytes(w.key[:0], s.encoded)
	key = binary.AppendUvarint(key, uint64(len(piece)))
	last := 0
	for _, h := range s.holes {
		key = append(key, piece[last:h.start]...)
		last = h.end
	}
	key = append(key, piece[last:]...)
	w.key = key
	return key
}

// addValues notes the use of a template, and moves what is in its holes to the columns.
func (w *Writer) addValues(piece []byte, template int, holes []hole) {
	t := &w.table
	t.templates.uses = binary.AppendUvarint(t.templates.uses, uint64(template))
	for _, h := range holes {
		value := piece[h.start:h.end]
		switch h.source {
		case fromNames:
			addName(&t.names, &w.names, value)
		case fromLevels:
			w.addLevel(value)
		case fromPlaces:
			w.pending = append(w.pending, (*design.StoredPlace)(value))
		default:
			t.values[h.source] = append(t.values[h.source], value...)
		}
	}
}

// addName notes a use of a name, and returns its number.
func addName(d *dictionary, names *index, name []byte) int {
	number := names.number(name)
	d.uses = binary.AppendUvarint(d.uses, uint64(number))
	if number > 0 {
		return number
	}
	last := names.key(names.len())
	shared := 0
	for shared < min(len(name), len(last)) && name[shared] == last[shared] {
		shared++
	}
	d.entries = binary.AppendUvarint(d.entries, uint64(shared))
	d.entries = append(d.entries, name[shared:]...)
	names.add(name)
	return names.len()
}

func (w *Writer) addLevel(name []byte) {
	d := &w.table.levels
	if bytes.Equal(name, w.levels.key(w.level)) {
		d.uses = binary.AppendUvarint(d.uses, uint64(w.level))
		return
	}
	w.flushPlaces()
	w.level = addName(d, &w.levels, name)
}

// flushPlaces turns the pending places into numbers, where the level's design has them.
func (w *Writer) flushPlaces() {
	if len(w.pending) == 0 {
		return
	}
	t := &w.table
	w.numbers = w.placeList().AppendNumbers(w.numbers[:0], w.pending)
	for i, number := range w.numbers {
		t.instances = binary.AppendUvarint(t.instances, uint64(number+1))
		if number < 0 {
			t.places = append(t.places, w.pending[i][:]...)
		}
	}
	clear(w.pending)
	w.pending = w.pending[:0]
}

// placeList returns nil for a design that can't be read. The places are then written out, which only takes more room.
func (w *Writer) placeList() *design.PlaceList {
	if list, isKnown := w.lists[w.level]; isKnown || w.level == 0 {
		return list
	}
	list, err := w.designs(string(w.levels.key(w.level)))
	if err != nil {
		list = nil
	}
	if w.lists == nil {
		w.lists = map[int]*design.PlaceList{}
	}
	w.lists[w.level] = list
	return list
}
