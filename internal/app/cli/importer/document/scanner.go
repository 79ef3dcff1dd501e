package document

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/coppice/coppice/internal/base/source"
)

// maxValueBytes bounds how much an unclosed bracket can draw into memory.
const maxValueBytes = 16 << 20

// scanner finds where JSON values begin and end, and leaves their insides to
// protojson. An encoding/json Decoder in its place would take as much code, to get
// back each error's line and to pass the byte-order marks of joined files, and is slower.
type scanner struct {
	*source.Reader
	buffer []byte
}

// value is the text of one JSON value, valid until the next is scanned.
type value struct {
	text []byte
	at   source.Position
	// open is true if the text ended inside a string or a bracket.
	open bool
}

func (s *scanner) value() (value, error) {
	first := s.SkipSpace()
	v := value{text: s.buffer[:0], at: s.Position()}
	if first > '~' {
		return v, s.unexpected("a value")
	}
	depth, quoted, escaped := 0, false, false
	for c := s.Peek(); c != source.End && len(v.text) < maxValueBytes; c = s.Peek() {
		if quoted && c == '\n' || !quoted && depth == 0 && endsLiteral(c) {
			break
		}
		v.text = utf8.AppendRune(v.text, s.Next())
		switch {
		case escaped:
			escaped = false
		case c == '"':
			quoted = !quoted
		case quoted:
			escaped = c == '\\'
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if depth == 0 && !quoted && (c == '"' || c == '}' || c == ']') {
			break
		}
	}
	s.buffer, v.open = v.text, quoted || depth > 0
	if len(v.text) == 0 {
		return v, s.unexpected("a value")
	}
	return v, nil
}

func (v value) unclosed() error {
	return v.at.Errorf("what starts here is never closed; is a quote or bracket missing, or was the file cut short?")
}

// name takes the name of an object's member.
func (s *scanner) name() (name string, at source.Position, err error) {
	if s.SkipSpace() != '"' {
		return "", at, s.unexpected("a field's name in double quotes")
	}
	key, err := s.value()
	if err == nil && json.Unmarshal(key.text, &name) != nil {
		err = key.at.Errorf("this name is not closed, or is not a JSON string")
	}
	return name, key.at, err
}

func endsLiteral(c rune) bool {
	return c == ',' || c == ':' || c == '}' || c == ']' || c == ' ' || c == '\t' || c == '\n'
}

// take passes over c, if that comes next.
func (s *scanner) take(c rune) bool {
	if s.SkipSpace() != c {
		return false
	}
	s.Next()
	return true
}

// items calls item at the start of each member of an object or list.
func (s *scanner) items(opening, closing rune, item func() error) error {
	if !s.take(opening) {
		return s.unexpected(`"` + string(opening) + `"`)
	}
	if s.take(closing) {
		return nil
	}
	for {
		if s.SkipSpace() == closing {
			return s.Position().Errorf(`JSON allows no comma before "%c"; remove it`, closing)
		}
		if err := item(); err != nil {
			return err
		}
		if s.take(closing) {
			return nil
		}
		if !s.take(',') {
			return s.unexpected(`"," or "` + string(closing) + `"`)
		}
	}
}

func (s *scanner) end() error {
	if s.SkipSpace() != source.End {
		return s.unexpected("the end of the file")
	}
	return nil
}

func (s *scanner) unexpected(wanted string) error {
	switch c := s.SkipSpace(); c {
	case source.End:
		return s.Position().Errorf("the file ends where %s should come; was it cut short?", wanted)
	case '/', '#':
		return s.Position().Errorf("JSON has no comments; remove this one")
	default:
		if name := source.SpaceName(c); name != "" {
			return s.Position().Errorf("this is %s (%U), which JSON doesn't take for a space; type a plain one",
				name, c)
		}
		return s.Position().Errorf("expected %s, found %q", wanted, string(c))
	}
}
