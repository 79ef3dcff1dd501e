// Package kinds is the table of the kinds of event, as the schema describes them.
//
// Code that treats events alike asks here what an event is, what it concerns and
// what it needs. It never lists kinds itself, and never goes by a field's name,
// so a new kind is right everywhere once its traits are. traits.proto defines
// them, and kinds.pb.go is generated from them.
package kinds

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
)

// Kind is one field of an event's body.
type Kind struct {
	// Name is the field's, such as "instance_removed", and Index its place in [All].
	Name  string
	Index int
	*traits.Traits

	field protoreflect.FieldDescriptor
	// holding lists the body's fields by what they hold, and logged those that the service fills in.
	holding map[traits.Holds_Value]protoreflect.FieldDescriptor
	logged  []protoreflect.FieldDescriptor
	// These two are in holding too. Every event is asked for them.
	entries  protoreflect.FieldDescriptor
	hasClock bool
}

// Typed is a kind whose body is a B.
type Typed[B any] struct {
	*Kind
	// Body returns an event's body, or nil if the event is of another kind.
	Body func(*events.Event) B
	set  func(*events.Event, B)
}

// New returns an event of the kind, still without a level.
func (t Typed[B]) New(body B) *events.Event { return t.In(new(events.Event), body) }

// In gives an event a body of the kind, and returns the event.
func (t Typed[B]) In(event *events.Event, body B) *events.Event {
	t.set(event, body)
	return event
}

var (
	envelope   = events.File_coppice_v1_event_proto.Messages().ByName("Event")
	bodyFields = envelope.Oneofs().ByName("body").Fields()
)

// All lists the kinds in the schema's order.
var All = readSchema()

// Unknown is the kind of an event that a later version wrote. It has no traits, and isn't in [All].
var Unknown = &Kind{Index: -1, Traits: new(traits.Traits)}

func readSchema() []*Kind {
	all := make([]*Kind, bodyFields.Len())
	for i := range all {
		field := bodyFields.Get(i)
		k := &Kind{
			Name:    string(field.Name()),
			Index:   i,
			Traits:  traits.Of(field),
			field:   field,
			holding: fieldsByHolding(field.Message()),
			logged:  loggedFields(field.Message()),
		}
		k.entries = k.holding[traits.Holds_entries]
		k.hasClock = k.holding[traits.Holds_play_time] != nil || k.holding[traits.Holds_game_time] != nil
		all[i] = k
	}
	return all
}

func fieldsByHolding(message protoreflect.MessageDescriptor) map[traits.Holds_Value]protoreflect.FieldDescriptor {
	found := map[traits.Holds_Value]protoreflect.FieldDescriptor{}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		found[traits.HeldBy(field)] = field
	}
	delete(found, traits.Holds_unspecified)
	return found
}

func loggedFields(message protoreflect.MessageDescriptor) (logged []protoreflect.FieldDescriptor) {
	for i := range message.Fields().Len() {
		if field := message.Fields().Get(i); traits.IsLogged(field) {
			logged = append(logged, field)
		}
	}
	return logged
}

func typed[B any](number protoreflect.FieldNumber, body func(*events.Event) B, set func(*events.Event, B)) Typed[B] {
	i := slices.IndexFunc(All, func(k *Kind) bool { return k.field.Number() == number })
	return Typed[B]{Kind: All[i], Body: body, set: set}
}

// Named returns the kind of that name, or [Unknown].
func Named(name string) *Kind {
	if i := slices.IndexFunc(All, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return All[i]
	}
	return Unknown
}

// Field returns the field of Event that holds the kind's body.
func (k *Kind) Field() protoreflect.FieldDescriptor { return k.field }

// bodyOf returns the body of an event of this kind.
func (k *Kind) bodyOf(event *events.Event) protoreflect.Message {
	return event.ProtoReflect().Get(k.field).Message()
}

// Whole returns a kind as one whose body is the whole event, for code that serves several kinds alike.
func (k *Kind) Whole() Typed[*events.Event] {
	return Typed[*events.Event]{Kind: k, Body: func(event *events.Event) *events.Event { return event }}
}
