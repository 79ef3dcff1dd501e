package document

import (
	"errors"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/source"
)

// Outline remembers where in its file each part of a message stood.
type Outline struct {
	at     source.Position
	fields map[protoreflect.Name]*Outline
	items  []Outline
}

func (o *Outline) add(name protoreflect.Name, at source.Position) *Outline {
	if o.fields == nil {
		o.fields = map[protoreflect.Name]*Outline{}
	}
	o.fields[name] = &Outline{at: at}
	return o.fields[name]
}

// Locate turns a failed check, which starts with a path such as
// "actors[2].name", into an error as near to that field as is known.
func (o *Outline) Locate(err error) error {
	failure, ok := errors.AsType[*events.Error](err)
	if !ok {
		return err
	}
	path, _, _ := strings.Cut(failure.Message, ": ")
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return strings.ContainsRune(".[]", c) }) {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(o.items) {
			o = &o.items[index]
		} else if field := o.fields[protoreflect.Name(step)]; field != nil {
			o = field
		} else {
			break
		}
	}
	return o.at.Errorf("%s", failure.Message)
}

func (o *Outline) move(to func(source.Position) source.Position) {
	o.at = to(o.at)
	for _, field := range o.fields {
		field.move(to)
	}
	for i := range o.items {
		o.items[i].move(to)
	}
}
