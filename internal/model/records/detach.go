package records

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// DetachChildren logs the detaching of the children that an actor has left behind in a level (C3).
func DetachChildren(w *world.World, level, parent string, log func(*events.Event) error) error {
	attached, err := w.AttachedTo(level, parent)
	if err != nil {
		return err
	}
	for _, name := range attached.Children {
		child, err := w.FindActor(level, name)
		if err != nil {
			return err
		}
		stray, err := w.IsStray(level, world.Attachment{Owner: child.State().GetParent(), Kind: world.Child})
		if err != nil {
			return err
		}
		if !stray {
			continue
		}
		change := &events.ActorChanged{Actor: name, Parent: new(""), At: child.At()}
		if err := log(kinds.ActorChanged.In(&events.Event{Level: level}, change)); err != nil {
			return err
		}
	}
	return nil
}

// ToolRemovals returns the facts, still without a level, that end some areas and triggers.
func ToolRemovals(areas, triggers []string) []*events.Event {
	var facts []*events.Event
	for _, name := range areas {
		facts = append(facts, &events.Event{Body: &events.Event_AreaRemoved{AreaRemoved: &events.AreaRemoved{Name: name}}})
	}
	for _, name := range triggers {
		facts = append(facts, &events.Event{Body: &events.Event_TriggerRemoved{TriggerRemoved: &events.TriggerRemoved{Trigger: name}}})
	}
	return facts
}
