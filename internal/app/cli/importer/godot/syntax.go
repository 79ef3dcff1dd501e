package godot

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/coppice/coppice/internal/base/source"
)

// section is a heading such as [node name="A"], and the properties below it.
type section struct {
	kind       string
	at         source.Position
	attributes map[string]*value
	properties map[string]*value
}

// value is one of Godot's values, flattened: all that a design needs of one is the numbers or the texts in it.
// The zero value and nil are a value that isn't there.
type value struct {
	at source.Position
	// word is a bare value such as true or 12, or the name before brackets, such as Transform3D.
	word    string
	numbers []float64
	texts   []string
	// stray is the first word within the brackets that is not a number.
	stray   string
	strayAt source.Position
}

// text returns the first text in the value.
func (v *value) text() string {
	if v == nil || len(v.texts) == 0 {
		return ""
	}
	return v.texts[0]
}

// id returns a resource's id, or the one that a reference holds. Godot 3 has numbers, and Godot 4 texts.
func (v *value) id() string {
	if v != nil && len(v.numbers) > 0 {
		return strconv.FormatFloat(v.numbers[0], 'f', -1, 64)
	}
	return v.text()
}

func (v *value) is(word string) bool { return v != nil && v.word == word }

// parser reads Godot's text format. It has no recursion, so no depth of brackets can exhaust the stack.
type parser struct {
	*source.Reader
	// wanted says which properties to keep. The rest, such as a mesh's vertices, are only passed over.
	wanted map[string]bool
}

// skipSpace also passes comments.
func (p parser) skipSpace() rune {
	for p.SkipSpace() == ';' {
		for p.Peek() != '\n' && p.Peek() != source.End {
			p.Next()
		}
	}
	return p.Peek()
}

// section returns nil at the end of the text.
func (p parser) section() (*section, error) {
	if p.skipSpace() == source.End {
		return nil, nil
	}
	s := &section{at: p.Position(), attributes: map[string]*value{}, properties: map[string]*value{}}
	if p.Peek() != '[' {
		return nil, p.unexpected("a heading such as [gd_scene]")
	}
	p.Next()
	s.kind = p.word()
	for p.skipSpace() != ']' {
		if err := p.assignment(s.attributes, nil); err != nil {
			return nil, err
		}
	}
	p.Next()
	for p.skipSpace() != '[' && p.Peek() != source.End {
		if err := p.assignment(s.properties, p.wanted); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// assignment reads NAME = VALUE. With a nil wanted, every name is.
func (p parser) assignment(into map[string]*value, wanted map[string]bool) error {
	name, err := p.name()
	if err != nil {
		return err
	}
	keep := wanted == nil || wanted[name]
	v, err := p.value(keep)
	if keep {
		into[name] = v
	}
	return err
}

// name also takes the equals sign.
func (p parser) name() (string, error) {
	at := p.Position()
	if p.Peek() == '"' {
		name, err := p.quoted()
		if err == nil && p.SkipSpace() != '=' {
			err = p.unexpected(`"="`)
		}
		p.Next()
		return name, err
	}
	var name strings.Builder
	for p.Peek() != '=' && p.Peek() != '\n' && p.Peek() != source.End {
		name.WriteRune(p.Next())
	}
	switch {
	case strings.HasPrefix(name.String(), "<<<<<<<"):
		return "", at.Errorf("this is the mark of a merge conflict; resolve it")
	case p.Peek() != '=' || name.Len() == 0:
		return "", p.unexpected("NAME = VALUE")
	}
	p.Next()
	return strings.TrimSpace(name.String()), nil
}

func (p parser) value(keep bool) (*value, error) {
	p.skipSpace()
	v := &value{at: p.Position()}
	// A StringName is &"…", and a NodePath may be ^"…" or @"…".
	if strings.ContainsRune("&^@", p.Peek()) {
		p.Next()
	}
	if p.Peek() == '"' {
		text, err := p.quoted()
		v.texts = []string{text}
		return v, err
	}
	v.word = p.word()
	if number, ok := parseNumber(v.word); ok {
		v.numbers = []float64{number}
		return v, nil
	}
	for p.Peek() == ' ' {
		p.Next()
	}
	if v.word == "" && closers[p.Peek()] == 0 {
		return nil, p.unexpected("a value")
	}
	// A typed array has two pairs, as in Array[int]([1]).
	for closers[p.Peek()] != 0 {
		if err := p.brackets(v, keep); err != nil {
			return nil, err
		}
	}
	return v, nil
}

var closers = map[rune]rune{'(': ')', '[': ']', '{': '}'}

// brackets reads from an opening bracket to the one that closes it.
func (p parser) brackets(v *value, keep bool) error {
	awaited := []rune{closers[p.Next()]}
	for len(awaited) > 0 {
		switch c := p.skipSpace(); {
		case c == source.End:
			return v.at.Errorf("what starts here is never closed; was the file cut short?")
		case c == '"':
			text, err := p.quoted()
			if err != nil {
				return err
			}
			if keep {
				v.texts = append(v.texts, text)
			}
		case c == '(' || c == '[' || c == '{':
			awaited = append(awaited, closers[p.Next()])
		case c == awaited[len(awaited)-1]:
			p.Next()
			awaited = awaited[:len(awaited)-1]
		case c == ',' || c == ':' || c == '&' || c == '^' || c == '@':
			p.Next()
		case !isWordPart(c):
			return p.unexpected(`"` + string(awaited[len(awaited)-1]) + `"`)
		default:
			at := p.Position()
			word := p.word()
			if keep {
				v.add(word, at)
			}
		}
	}
	return nil
}

func (v *value) add(word string, at source.Position) {
	number, ok := parseNumber(word)
	switch {
	case ok:
		v.numbers = append(v.numbers, number)
	case v.stray == "":
		v.stray = word
		v.strayAt = at
	}
}

func parseNumber(word string) (float64, bool) {
	number, err := strconv.ParseFloat(word, 64)
	return number, err == nil
}

func isWordPart(c rune) bool {
	return unicode.IsDigit(c) || unicode.IsLetter(c) || c == '.' || c == '-' || c == '+' || c == '_' || c == '#'
}

func (p parser) word() string {
	var word strings.Builder
	for isWordPart(p.Peek()) {
		word.WriteRune(p.Next())
	}
	return word.String()
}

var (
	escapes      = map[rune]rune{'b': '\b', 't': '\t', 'n': '\n', 'f': '\f', 'r': '\r'}
	escapeDigits = map[rune]int{'u': 4, 'U': 6}
)

// quoted reads a text, which may run over many lines, as a built-in script does.
func (p parser) quoted() (string, error) {
	at := p.Position()
	p.Next()
	var text strings.Builder
	for {
		switch c := p.Next(); c {
		case source.End:
			return "", at.Errorf("this quote is never closed; was the file cut short?")
		case '"':
			return text.String(), nil
		case '\\':
			text.WriteRune(p.escaped())
		default:
			text.WriteRune(c)
		}
	}
}

func (p parser) escaped() rune {
	c := p.Next()
	if control, ok := escapes[c]; ok {
		return control
	}
	if escapeDigits[c] == 0 {
		return c
	}
	var digits []rune
	for len(digits) < escapeDigits[c] && unicode.Is(unicode.ASCII_Hex_Digit, p.Peek()) {
		digits = append(digits, p.Next())
	}
	code, _ := strconv.ParseInt(string(digits), 16, 32) // No digits give a zero, which no name may hold.
	return rune(code)
}

func (p parser) unexpected(wanted string) error {
	c := p.Peek()
	found := strconv.Quote(string(c))
	switch {
	case c == source.End:
		return p.Position().Errorf("the file ends where %s should come; was it cut short?", wanted)
	case c == '\n':
		found = "the end of the line"
	case source.SpaceName(c) != "":
		found = source.SpaceName(c)
	}
	return p.Position().Errorf("expected %s, found %s; %s", wanted, found, again)
}
