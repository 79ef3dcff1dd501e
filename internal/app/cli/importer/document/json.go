// Package document decodes JSON and YAML files into the schema's messages, and
// points at the line and column of whatever is wrong. It knows no field by name:
// protojson decodes every value.
package document

import (
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/source"
)

// maxDepth stops a message that can hold itself from recursing without end.
const maxDepth = 100

// Target is what a document is decoded into.
type Target struct {
	Message proto.Message
	// List, if set, makes the document a bare list: the value of this field.
	List protoreflect.Name
	// NoNulls refuses a null, which would otherwise stand for the default.
	NoNulls bool
}

// JSON decodes a whole text. It holds only one item of a list at a time.
func JSON(text *source.Reader, target Target) (*Outline, error) {
	d := decoder{scanner: scanner{Reader: text}, noNulls: target.NoNulls}
	m, outline := target.Message.ProtoReflect(), new(Outline)
	var err error
	if target.List == "" {
		err = d.message(m, outline)
	} else {
		err = d.field(m, m.Descriptor().Fields().ByName(target.List), outline)
	}
	if err != nil {
		return nil, err
	}
	return outline, d.end()
}

// Sequence decodes messages that follow one another, as in JSON Lines, or that
// make up one list. It hands each to each, with where it starts.
func Sequence[T any, M interface {
	*T
	proto.Message
}](text *source.Reader, each func(M, source.Position) error) error {
	d := decoder{scanner: scanner{Reader: text}}
	next := func() error {
		m := M(new(T))
		at, err := d.whole(m)
		if err != nil {
			return err
		}
		return each(m, at)
	}
	if d.SkipSpace() == '[' {
		if err := d.items('[', ']', next); err != nil {
			return err
		}
		return d.end()
	}
	for d.SkipSpace() != source.End {
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

type decoder struct {
	scanner
	noNulls bool
	depth   int
}

// whole decodes the next object in one piece.
func (d *decoder) whole(m proto.Message) (source.Position, error) {
	if d.SkipSpace() != '{' {
		return d.Position(), d.unexpected(`"{"`)
	}
	v, err := d.value()
	if err != nil {
		return v.at, err
	}
	return v.at, v.decode("", "", m)
}

// message decodes the next object field by field.
func (d *decoder) message(m protoreflect.Message, outline *Outline) error {
	d.SkipSpace()
	outline.at = d.Position()
	if d.depth++; d.depth > maxDepth {
		return outline.at.Errorf("this is nested more than %d deep", maxDepth)
	}
	defer func() { d.depth-- }()
	return d.items('{', '}', func() error {
		field, err := d.key(m, outline)
		if err != nil {
			return err
		}
		return d.field(m, field, outline)
	})
}

func (d *decoder) key(m protoreflect.Message, outline *Outline) (protoreflect.FieldDescriptor, error) {
	name, at, err := d.name()
	if err != nil {
		return nil, err
	}
	field := fieldNamed(m.Descriptor(), name)
	switch {
	case field == nil:
		return nil, at.Errorf("unknown field %.80q; use %s", name, names(m.Descriptor().Fields()))
	case outline.fields[field.Name()] != nil:
		return nil, at.Errorf("%q is given twice; keep one", name)
	case field.ContainingOneof() != nil && m.WhichOneof(field.ContainingOneof()) != nil:
		return nil, at.Errorf("%q and %q exclude each other; keep one",
			m.WhichOneof(field.ContainingOneof()).Name(), name)
	case !d.take(':'):
		return nil, d.unexpected(`":"`)
	}
	return field, nil
}

func (d *decoder) field(m protoreflect.Message, field protoreflect.FieldDescriptor, parent *Outline) error {
	first := d.SkipSpace()
	outline := parent.add(field.Name(), d.Position())
	switch {
	case !isObject(field) || first == 'n': // null
		v, err := d.value()
		if err != nil {
			return err
		}
		if d.noNulls && string(v.text) == "null" {
			return v.at.Errorf("%s has no value; give one, or leave it out for the default", field.Name())
		}
		part := m.New().Interface()
		err = v.decode(`{"`+string(field.Name())+`":`, "}", part)
		proto.Merge(m.Interface(), part)
		return err
	case field.IsList():
		return d.list(m.Mutable(field).List(), field.Message(), outline)
	default:
		return d.message(m.Mutable(field).Message(), outline)
	}
}

func (d *decoder) list(list protoreflect.List, of protoreflect.MessageDescriptor, outline *Outline) error {
	// Decoding an item in one piece is faster, but wouldn't see its nulls.
	flat := !d.noNulls
	for i := range of.Fields().Len() {
		flat = flat && !isObject(of.Fields().Get(i))
	}
	return d.items('[', ']', func() (err error) {
		var item Outline
		if m := list.AppendMutable().Message(); flat {
			item.at, err = d.whole(m.Interface())
		} else {
			err = d.message(m, &item)
		}
		outline.items = append(outline.items, item)
		return err
	})
}

// isObject reports whether the field holds messages that JSON writes field by field.
func isObject(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && !field.IsMap() && field.Message().ParentFile().Package() != "google.protobuf"
}

func fieldNamed(m protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	if field := m.Fields().ByName(protoreflect.Name(name)); field != nil {
		return field
	}
	return m.Fields().ByJSONName(name)
}

// decode reads the value into m, wrapped so as to make it an object.
func (v value) decode(before, after string, m proto.Message) error {
	text := v.text
	if before != "" {
		text = slices.Concat([]byte(before), text, []byte(after))
	}
	if err := protojson.Unmarshal(text, m); err != nil {
		return v.explain(err, len(before), m.ProtoReflect().Descriptor())
	}
	return nil
}
