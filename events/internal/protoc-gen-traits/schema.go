package main

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/traits"
)

// kind is one field of Event's body.
type kind struct {
	*protogen.Field
	traits *traits.Traits
}

func kindsIn(file *protogen.File) (event *protogen.Message, kinds []kind) {
	for _, message := range file.Messages {
		if message.Desc.Name() == "Event" {
			event = message
		}
	}
	for _, field := range event.Oneofs[0].Fields {
		kinds = append(kinds, kind{field, traits.Of(field.Desc)})
	}
	return event, kinds
}

func (k kind) validate() error {
	verb := k.traits.GetVerb()
	concluded := verb == traits.Verb_decide || verb == traits.Verb_none
	switch {
	case verb == traits.Verb_unspecified:
		return errors.New("it has no verb; add one, such as [(traits) = {verb: append, scope: level}]")
	case k.traits.Scope == traits.Scope_unspecified:
		return errors.New("it has no scope; add scope: level, or scope: world")
	case concluded != k.traits.Derived:
		return errors.New("a kind is derived if, and only if, its verb is decide or none")
	case k.traits.Undoable && k.traits.Writes == traits.Writes_unspecified:
		return errors.New("it is undoable, so it must say which kind of record it writes")
	case k.traits.ReplacesState && !k.traits.Reloads:
		return errors.New("it replaces the state, so watchers must reload; add reloads: true")
	default:
		return nil
	}
}

// bodiesOf lists each message once, though several kinds may share it.
func bodiesOf(kinds []kind) []*protogen.Message {
	var bodies []*protogen.Message
	for _, k := range kinds {
		if !slices.Contains(bodies, k.Message) {
			bodies = append(bodies, k.Message)
		}
	}
	return bodies
}

// holding returns the field of a message that holds something, or nil.
func holding(message *protogen.Message, what traits.Holds_Value) *protogen.Field {
	for _, field := range message.Fields {
		if traits.HeldBy(field.Desc) == what {
			return field
		}
	}
	return nil
}

// isSet returns the Go expression that is true if a field of x is set.
func isSet(field *protogen.Field) string {
	value := "x." + field.GoName
	switch kind := field.Desc.Kind(); {
	case field.Desc.HasPresence():
		return value + " != nil"
	case field.Desc.Cardinality() == protoreflect.Repeated, kind == protoreflect.StringKind, kind == protoreflect.BytesKind:
		return "len(" + value + ") > 0"
	case kind == protoreflect.BoolKind:
		return value
	default:
		return value + " != 0"
	}
}
