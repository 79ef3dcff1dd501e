package kinds

import (
	"iter"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/wire/codec"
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

// Touches yields a touch for each entry of a decision, and one for any other event.
func Touches(event *events.Event) iter.Seq[Touch] {
	return func(yield func(Touch) bool) {
		k := Of(event)
		if k.entries == nil {
			touch := touchOf(Body(event))
			touch.Added = touch.Added || k.Writes == traits.Writes_new_instance
			yield(touch)
			return
		}
		list := k.entriesOf(event)
		for i := range list.Len() {
			if !yield(touchOf(list.Get(i).Message().Interface())) {
				return
			}
		}
	}
}

func (k *Kind) entriesOf(event *events.Event) protoreflect.List {
	return k.bodyOf(event).Get(k.entries).List()
}

// Count returns how many things an event concerns.
func Count(event *events.Event) int {
	if k := Of(event); k.entries != nil {
		return k.entriesOf(event).Len()
	}
	return 1
}

// Trim drops the entries of a decision that keep doesn't want.
func Trim(event *events.Event, keep func(Touch) bool) {
	k := Of(event)
	if k.entries == nil || Count(event) == 0 {
		return
	}
	list := k.entriesOf(event)
	kept := 0
	for i := range list.Len() {
		if entry := list.Get(i); keep(touchOf(entry.Message().Interface())) {
			list.Set(kept, entry)
			kept++
		}
	}
	list.Truncate(kept)
}

// TakeEntries takes the entries out of a decision, and returns them. Other events have none.
func TakeEntries(event *events.Event) []codec.Message {
	k := Of(event)
	if k.entries == nil {
		return nil
	}
	list := k.entriesOf(event)
	entries := make([]codec.Message, list.Len())
	for i := range entries {
		entries[i], _ = list.Get(i).Message().Interface().(codec.Message)
	}
	k.bodyOf(event).Clear(k.entries)
	return entries
}

// HasEntries reports whether the kind is a decision that lists the things it concerns.
func (k *Kind) HasEntries() bool { return k.entries != nil }

// Tool returns the name of the area, or of the trigger, that an event acts on. Most events have neither.
func Tool(event *events.Event) (area, trigger string) {
	if value, ok := held(event, traits.Holds_area); ok {
		area = value.String()
	}
	if value, ok := held(event, traits.Holds_trigger); ok {
		trigger = value.String()
	}
	return area, trigger
}
