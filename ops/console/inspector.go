package console

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
)

// fields are those of a message, as JSON has them.
type fields map[string]json.RawMessage

// inspected is one thing, in full, for the page's tree.
type inspected struct {
	Kind      string    `json:"kind"`
	Level     string    `json:"level,omitempty"`
	Name      string    `json:"name"`
	Component string    `json:"component,omitempty"`
	Mesh      string    `json:"mesh,omitempty"`
	At        []float64 `json:"at,omitempty"`
	Nth       uint32    `json:"nth,omitempty"`
	// Design is null for what play has made.
	Design fields `json:"design"`
	// Sides has one for each state that is looked at.
	Sides []side `json:"sides"`
}

// side is a thing in one state: its design, with its record laid over that.
type side struct {
	HasRecord bool   `json:"has_record"`
	Standing  string `json:"standing,omitempty"`
	Fields    fields `json:"fields"`
}

// inspect takes one thing's entries in some states. One without a message stands for no record.
func inspect(today *world.World, id entryID, entries ...entry) (inspected, error) {
	thing := inspected{Kind: id.kind, Level: id.level, Name: id.table.Actor, Component: id.table.Component, Mesh: id.table.Mesh}
	thing.Nth = id.key.Nth
	designed, err := designOf(today, id, entries)
	if err != nil {
		return thing, err
	}
	if thing.Design, err = fieldsOf(designed); err != nil {
		return thing, err
	}
	for _, e := range entries {
		present, err := e.over(thing.Design)
		if err != nil {
			return thing, err
		}
		thing.Sides = append(thing.Sides, side{e.message != nil, e.standing, present})
	}
	// The last side that has a place says where to look.
	for _, s := range thing.Sides {
		if at := s.Fields["at"]; at != nil {
			err = cmp.Or(err, json.Unmarshal(at, &thing.At))
		}
	}
	return thing, err
}

// designOf returns what today's design says of a thing, as a message that may be nil.
func designOf(today *world.World, id entryID, entries []entry) (codec.Message, error) {
	name := id.table.Actor
	level, err := today.Manifest.Level(id.level)
	if err != nil {
		return nil, err
	}
	switch {
	case id.kind == "instance" && id.list == world.Designed:
		binding, err := today.Bind(id.level, name, id.table.Component)
		return records.DesignedInstance(binding.Design, id.key), err
	case id.kind == "actor":
		return designOfActor(today, id, entries)
	case id.kind == "area":
		return level.Area(name), nil
	case id.kind == "trigger":
		return level.Trigger(name), nil
	case id.kind == "parameter":
		return level.Collection(name)[id.table.Component], nil
	default:
		return nil, nil
	}
}

// designOfActor goes by the home of one that has moved (M2). A spawned one has none, whatever else has its name.
func designOfActor(today *world.World, id entryID, entries []entry) (codec.Message, error) {
	home := id.level
	for _, e := range entries {
		state, _ := e.message.(*events.ActorState)
		if state.GetSpawned() && state.Home == "" {
			return nil, nil
		}
		home = cmp.Or(state.GetHome(), home)
	}
	level, err := today.Manifest.Level(home)
	if actor := level.Actor(id.table.Actor); actor != nil {
		return actor.Described, err
	}
	return nil, err
}

// fieldsOf returns nil for no message. It leaves out the thing's own name, which its heading gives.
func fieldsOf(message codec.Message) (f fields, err error) {
	if message == nil || !message.ProtoReflect().IsValid() {
		return nil, nil
	}
	text, err := codec.JSON.Marshal(message)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, err
	}
	switch message := message.(type) {
	case *events.ActorState:
		delete(f, "actor")
		// A state has a game destroy a placed actor at home and spawn it where it has gone (M2). It has only moved.
		if message.MovedTo != "" || message.Home != "" && message.Spawned {
			delete(f, "destroyed")
			delete(f, "spawned")
		}
	case *events.InstanceState:
		delete(f, "nth")
		delete(f, "design")
		delete(f, "now")
	case *events.TriggerState:
		delete(f, "trigger")
	case *events.PlayerState:
		delete(f, "player")
	case *events.CollectionValue:
		delete(f, "collection")
	}
	delete(f, "name")
	return f, nil
}

// over returns a design's fields with the entry's record laid over them.
func (e entry) over(design fields) (fields, error) {
	record, err := fieldsOf(e.message)
	if err != nil || record == nil {
		return design, err
	}
	// An area or a trigger that play has placed, and a parameter's value, stand in the design's stead.
	if own := ownDescription(e.message); own != nil {
		delete(record, "placed")
		delete(record, "value")
		if design, err = fieldsOf(own); err != nil {
			return nil, err
		}
	}
	present := fields{}
	maps.Copy(present, design)
	maps.Copy(present, record)
	if to := present["to"]; to != nil && e.kind == "instance" {
		present["at"] = to
		delete(present, "to")
	}
	if e.standing == "removed" {
		present["removed"] = json.RawMessage("true")
	}
	if design["values"] != nil && record["values"] != nil {
		present["values"], err = joinValues(design["values"], record["values"])
	}
	return present, err
}

// ownDescription returns nil unless a record describes its thing anew.
func ownDescription(record codec.Message) codec.Message {
	switch record := record.(type) {
	case *events.AreaState:
		if record.Placed != nil {
			return record.Placed
		}
	case *events.TriggerState:
		if record.Placed != nil {
			return record.Placed
		}
	case *events.CollectionValue:
		return record.Value
	}
	return nil
}

// joinValues lays a record's named values over the design's. Null removes one.
func joinValues(designed, changed json.RawMessage) (json.RawMessage, error) {
	var values fields
	if err := cmp.Or(json.Unmarshal(designed, &values), json.Unmarshal(changed, &values)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return value == nil || string(value) == "null" })
	return json.Marshal(values)
}
