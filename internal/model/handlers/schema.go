package handlers

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
)

// What the schema's messages have in common, where they have it.
type (
	named       interface{ GetName() string }
	ofComponent interface{ GetComponent() string }
	timed       interface {
		GetTiming() events.ApplyTiming_Value
	}
	narrowed interface {
		GetComponents() *events.ComponentMatch
	}
	component interface {
		named
		GetClass() string
		GetTags() []string
	}
)

func fieldOf(m protoreflect.Message, name string) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(protoreflect.Name(name))
}

// part is one handler's field of Handlers, Targets or EngineState: a message, or a list of them.
type part struct {
	of    protoreflect.Message
	field protoreflect.FieldDescriptor
}

func partOf(m proto.Message, kind events.HandlerKind_Value) part {
	return part{m.ProtoReflect(), fieldOf(m.ProtoReflect(), kind.String())}
}

func (p part) isSet() bool { return p.of.Has(p.field) }

func (p part) clear() { p.of.Clear(p.field) }

func (p part) set(m proto.Message) { p.of.Set(p.field, protoreflect.ValueOfMessage(m.ProtoReflect())) }

func (p part) add(m proto.Message) {
	if p.field.IsList() {
		p.of.Mutable(p.field).List().Append(protoreflect.ValueOfMessage(m.ProtoReflect()))
	} else {
		p.set(m)
	}
}

func (p part) all() (items []proto.Message) {
	switch {
	case !p.isSet():
	case p.field.IsList():
		for list, i := p.of.Get(p.field).List(), 0; i < list.Len(); i++ {
			items = append(items, list.Get(i).Message().Interface())
		}
	default:
		items = append(items, p.of.Get(p.field).Message().Interface())
	}
	return items
}

func (p part) filter(keep func(proto.Message) bool) {
	items := p.all()
	if len(items) > 0 {
		p.clear()
	}
	for _, item := range items {
		if keep(item) {
			p.add(item)
		}
	}
}

// carriesValues reports whether an event holds more than whom it is about.
func carriesValues(e report) bool {
	for field := range e.ProtoReflect().Range {
		if held := traits.HeldBy(field); held != traits.Holds_actor && held != traits.Holds_component {
			return true
		}
	}
	return false
}

// optionsOf leaves out of a handler's settings those that say what is saved, which a load has no use for.
func optionsOf(settings proto.Message) proto.Message {
	options := settings.ProtoReflect().New()
	for field, value := range settings.ProtoReflect().Range {
		if !field.IsList() && field.Message() == nil && !strings.HasPrefix(string(field.Name()), "save_") {
			options.Set(field, value)
		}
	}
	return options.Interface()
}
