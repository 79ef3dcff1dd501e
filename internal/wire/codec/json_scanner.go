package codec

import (
	"bytes"
	"math"
	"strconv"
)

// jsonScanner reads the part of JSON that the fast path needs.
//
// Failure is sticky. After anything unexpected, whether it is malformed or only unusual, failed is set, values mean
// nothing, and every list and object ends. So a caller checks once, when it has read all that it wants.
type jsonScanner struct {
	data   []byte
	pos    int
	failed bool
}

// require fails unless ok.
func (s *jsonScanner) require(ok bool) {
	if !ok {
		s.failed = true
	}
}

// rewind goes back to a position at which the scanner had not failed.
func (s *jsonScanner) rewind(pos int) {
	s.pos = pos
	s.failed = false
}

// fieldSet has a bit for each field of an object that has been read. Its user numbers the fields.
type fieldSet uint32

// once fails if a field comes a second time, which protojson refuses.
func (s *jsonScanner) once(seen *fieldSet, field int) {
	s.require(*seen&(1<<field) == 0)
	*seen |= 1 << field
}

// isSpace settles most bytes with its first comparison.
func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func (s *jsonScanner) skipSpace() {
	for s.pos < len(s.data) && isSpace(s.data[s.pos]) {
		s.pos++
	}
}

// at reports whether c is the next byte.
func (s *jsonScanner) at(c byte) bool { return s.pos < len(s.data) && s.data[s.pos] == c }

// accept passes any space, and then c if that comes next.
func (s *jsonScanner) accept(c byte) (found bool) {
	s.skipSpace()
	if !s.at(c) {
		return false
	}
	s.pos++
	return true
}

// expect passes any space, and then c, which must come next.
func (s *jsonScanner) expect(c byte) {
	if !s.failed {
		s.failed = !s.accept(c)
	}
}

func (s *jsonScanner) expectTrue() {
	s.skipSpace()
	if !bytes.HasPrefix(s.data[s.pos:], []byte("true")) {
		s.failed = true
		return
	}
	s.pos += len("true")
}

// open begins a list or an object, and reports whether an item follows.
func (s *jsonScanner) open(begin, end byte) (more bool) {
	s.expect(begin)
	if s.failed {
		return false
	}
	empty := s.accept(end)
	return !empty
}

// next passes what follows an item, and reports whether another item does.
func (s *jsonScanner) next(end byte) (more bool) {
	if s.failed {
		return false
	}
	more = s.accept(',')
	if !more {
		s.expect(end)
	}
	return more
}

// quoted returns the content of a string that has no escape, no control character, and no byte above highest.
func (s *jsonScanner) quoted(highest byte) []byte {
	s.expect('"')
	if s.failed {
		return nil
	}
	for i := s.pos; i < len(s.data); i++ {
		c := s.data[i]
		if c == '"' {
			content := s.data[s.pos:i]
			s.pos = i + 1
			return content
		}
		if c < ' ' || c > highest || c == '\\' {
			break
		}
	}
	s.failed = true
	return nil
}

// ascii reads a string that needs no check of its UTF-8.
func (s *jsonScanner) ascii() []byte { return s.quoted(0x7f) }

func (s *jsonScanner) name(names *nameCache) string {
	name, ok := names.intern(s.quoted(0xff))
	s.require(ok)
	return name
}

// key reads an object's key, and the colon after it.
func (s *jsonScanner) key() []byte {
	key := s.ascii()
	s.expect(':')
	return key
}

// numeral returns a number's text. It follows JSON's grammar, which is stricter than strconv's.
func (s *jsonScanner) numeral() []byte {
	s.skipSpace()
	start := s.pos
	if s.at('-') {
		s.pos++
	}
	if s.at('0') {
		s.pos++ // No digit may follow a leading zero.
	} else {
		s.expectDigits()
	}
	if s.at('.') {
		s.pos++
		s.expectDigits()
	}
	if s.at('e') || s.at('E') {
		s.pos++
		if s.at('+') || s.at('-') {
			s.pos++
		}
		s.expectDigits()
	}
	return s.data[start:s.pos]
}

func (s *jsonScanner) expectDigits() {
	start := s.pos
	for s.pos < len(s.data) && '0' <= s.data[s.pos] && s.data[s.pos] <= '9' {
		s.pos++
	}
	s.require(s.pos > start)
}

func (s *jsonScanner) uint32() uint32 {
	v, err := strconv.ParseUint(string(s.numeral()), 10, 32)
	s.require(err == nil)
	return uint32(v)
}

// float reads a number that is finite in 32 or 64 bits.
func (s *jsonScanner) float(bits int) float64 {
	v, err := strconv.ParseFloat(string(s.numeral()), bits)
	s.require(err == nil && !math.IsInf(v, 0))
	return v
}

// place reads a list of exactly three numbers.
func (s *jsonScanner) place() (at [3]float64) {
	for i, before := range [...]byte{'[', ',', ','} {
		s.expect(before)
		at[i] = s.float(64)
	}
	s.expect(']')
	return at
}

// floats reads a list of at least one number.
func (s *jsonScanner) floats() (list []float32) {
	for more := s.open('[', ']'); more; more = s.next(']') {
		list = append(list, float32(s.float(32)))
	}
	s.require(list != nil)
	return list
}

// skipValue passes a value in a list or an object. It only finds the end: whoever decodes the value checks it.
func (s *jsonScanner) skipValue() {
	depth := 0
	inString := false
	for ; s.pos < len(s.data); s.pos++ {
		c := s.data[s.pos]
		switch {
		case inString && c == '\\':
			s.pos++ // The escaped byte may be a quote.
		case c == '"':
			inString = !inString
		case inString:
			// Brackets and commas mean nothing here.
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return
		case c == '}' || c == ']':
			depth--
		}
	}
	s.pos = len(s.data)
	s.failed = true
}
