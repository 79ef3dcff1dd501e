// Package kinds says which things a logged event concerns, and where they are.
package kinds

import (
	"iter"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// Touch is one thing that an event concerns. What it lacks is empty.
type Touch struct {
	Actor, Component, Mesh string
	// At is the place of its key, and To where the event moved it.
	At, To []float64
	// The rest of an instance's key, and an added one's identity if the event names it.
	Nth              uint32
	Added, Unmatched bool
	Origin           uint64
}

type keyed interface {
	GetActor() string
	GetComponent() string
	GetMesh() string
	GetAt() []float64
	GetNth() uint32
	GetUnmatched() bool
	GetOrigin() uint64
}

func instance(k keyed, added bool, to []float64) Touch {
	return Touch{k.GetActor(), k.GetComponent(), k.GetMesh(), k.GetAt(), to, k.GetNth(), added, k.GetUnmatched(), k.GetOrigin()}
}

// Undone returns the list of a decision about instances, or nil.
func Undone(event *events.Event) *events.ChangesUndone {
	switch body := event.Body.(type) {
	case *events.Event_InstancesRegrown:
		return body.InstancesRegrown
	case *events.Event_InstancesReset:
		return body.InstancesReset
	case *events.Event_InstancesForgotten:
		return body.InstancesForgotten
	case *events.Event_InstancesDelisted:
		return body.InstancesDelisted
	default:
		return nil
	}
}

func undoneInstance(u *events.UndoneChange) Touch { return instance(u, u.Added, nil) }

func undoneActor(u *events.UndoneActor) Touch { return Touch{Actor: u.Actor, At: u.At} }

// Of yields a touch for each entry of a decision, and one for any other event.
func Of(event *events.Event) iter.Seq[Touch] {
	return func(yield func(Touch) bool) {
		undone, reset := Undone(event), event.GetActorsReset()
		if undone == nil && reset == nil {
			yield(single(event))
			return
		}
		for _, entry := range undone.GetInstances() {
			if !yield(undoneInstance(entry)) {
				return
			}
		}
		for _, entry := range reset.GetActors() {
			if !yield(undoneActor(entry)) {
				return
			}
		}
	}
}

// Trim drops the entries of a decision that keep doesn't want.
func Trim(event *events.Event, keep func(Touch) bool) {
	if undone := Undone(event); undone != nil {
		undone.Instances = slices.DeleteFunc(undone.Instances, func(u *events.UndoneChange) bool { return !keep(undoneInstance(u)) })
	}
	if reset := event.GetActorsReset(); reset != nil {
		reset.Actors = slices.DeleteFunc(reset.Actors, func(u *events.UndoneActor) bool { return !keep(undoneActor(u)) })
	}
}

func single(event *events.Event) Touch {
	switch body := event.Body.(type) {
	case *events.Event_InstanceRemoved:
		return instance(body.InstanceRemoved, body.InstanceRemoved.Added, nil)
	case *events.Event_InstanceChanged:
		return instance(body.InstanceChanged, body.InstanceChanged.Added, body.InstanceChanged.To)
	case *events.Event_InstanceAdded:
		return instance(body.InstanceAdded, true, nil)
	case *events.Event_ActorChanged:
		return Touch{Actor: body.ActorChanged.Actor, At: body.ActorChanged.At, To: body.ActorChanged.To}
	case *events.Event_ActorRestored:
		return Touch{Actor: body.ActorRestored.State.GetActor(), At: body.ActorRestored.At}
	case *events.Event_ClockAdvanced, nil:
		return Touch{}
	default:
		return byFieldNames(event)
	}
}

// byFieldNames serves all the rarer events, and those still to come, as long as they use the usual names.
func byFieldNames(event *events.Event) Touch {
	m := event.ProtoReflect()
	body := m.Get(m.WhichOneof(m.Descriptor().Oneofs().ByName("body"))).Message()
	fields := body.Descriptor().Fields()
	text := func(name protoreflect.Name) string {
		if field := fields.ByName(name); field != nil && field.Kind() == protoreflect.StringKind {
			return body.Get(field).String()
		}
		return ""
	}
	t := Touch{Actor: text("actor"), Component: text("component"), Mesh: text("mesh")}
	if placed, ok := body.Interface().(interface{ GetAt() []float64 }); ok {
		t.At = placed.GetAt()
	}
	return t
}
