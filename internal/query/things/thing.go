// Package things reads a world as things that last, and not as records at sites.
//
// A record's site changes: a cart goes to another level with all that it holds, a plant is moved, and the name of a
// destroyed house is given to another. A repair has to ask what has become of *that* house. So each thing has an
// [ID] that none of this changes, and a [View] finds things by site or by ID. Only an update changes an ID.
//
// A thing also has [Part]s, such as its place and each named value, so that one can be put back without the others.
package things

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// ActorID names an actor. A spawned one has an Origin. Any other has its name, and the level whose design has that.
// With only Home, it stands for that level itself.
type ActorID struct {
	Origin     uint64
	Home, Name string
}

// IsActor is false for a level, and for the zero ActorID.
func (a ActorID) IsActor() bool { return a.Origin != 0 || a.Name != "" }

// ID names a thing.
type ID struct {
	Kind undo.Kind
	// Actor is the thing itself, or else the actor or the level that it belongs to.
	Actor ActorID
	// Origin is an added instance's, which needs nothing else.
	Origin          uint64
	Component, Mesh string
	List            world.List
	Key             world.Key
	// Value is as in a site.
	Value world.ParameterID
}

// OfActor returns an actor's own ID.
func OfActor(actor ActorID) ID { return ID{Kind: undo.Actor, Actor: actor} }

// Thing is what a world holds of one thing, which may be no record at all.
//
// It reads alike wherever its actor is. An absence is no thing, and a designed area or trigger that travels with
// its carrier still reads as designed (M2).
type Thing struct {
	undo.Holding
	ID ID
	// Owner is an actor's parent if play gave it that, a tool's carrier, or the actor of a component or an instance.
	Owner ActorID
}

// Order compares two things by their sites, and then by their IDs.
func Order(a, b *Thing) int {
	return cmp.Or(
		a.Compare(b.Site),
		cmp.Compare(a.ID.Origin, b.ID.Origin),
		cmp.Compare(a.ID.Actor.Origin, b.ID.Actor.Origin),
		cmp.Compare(a.ID.Actor.Home, b.ID.Actor.Home),
		cmp.Compare(a.ID.Actor.Name, b.ID.Actor.Name),
	)
}

// Blank returns the thing without a record: as designed, or gone.
func (t *Thing) Blank() Thing {
	blank := Thing{Holding: undo.Holding{Site: t.Site}, ID: t.ID, Owner: t.Owner}
	if t.Kind != undo.Actor {
		return blank
	}
	blank.Owner = ActorID{}
	if t.ID.Actor.Origin == 0 {
		blank.Level = t.ID.Actor.Home
	}
	return blank
}

// IsMade reports whether the thing is one that exists only while it has a record, whatever the design.
func (t *Thing) IsMade() bool {
	return t.ID.Origin != 0 || t.Kind == undo.Component || t.Kind == undo.Actor && t.ID.Actor.Origin != 0
}

// IsThere is false for what is removed or destroyed, and for what was made and is gone.
func (t *Thing) IsThere() bool {
	if !t.HasRecord() {
		return !t.IsMade()
	}
	isDestroyed := t.Actor != nil && t.Actor.State.Destroyed
	return !isDestroyed && !t.Record.Removed && !t.Area.Removed && !t.Trigger.Removed
}

// ComponentID returns that of an instance's component.
func (t *Thing) ComponentID() ID {
	return ID{Kind: undo.Component, Actor: t.Owner, Component: t.Table.Component, Mesh: t.Table.Mesh}
}

// Placed returns an area or a trigger as play placed it. Its getters give nothing for one that is designed.
func (t *Thing) Placed() grid.Tool {
	if t.Kind == undo.Area {
		return t.Area.Placed
	}
	return t.Trigger.Placed
}

// SetPlaced gives an area or a trigger a copy of a description, under the thing's own name and with a carrier's.
func (t *Thing) SetPlaced(described grid.Tool, carrier string) {
	switch described := described.(type) {
	case *events.Area:
		t.Area.Placed = proto.CloneOf(described)
		t.Area.Placed.Name = t.Value.Name
		t.Area.Placed.Actor = carrier
	case *events.Trigger:
		t.Trigger.Placed = proto.CloneOf(described)
		t.Trigger.Placed.Name = t.Value.Name
		t.Trigger.Placed.Actor = carrier
	}
}

// SetSeq gives the record, if there is one of a kind that has a seq, another one.
func (t *Thing) SetSeq(seq uint64) {
	switch {
	case t.Actor != nil:
		record := *t.Actor
		record.Seq = seq
		t.Actor = &record
	case t.Kind == undo.Instance:
		t.Record.Seq = seq
	case t.Kind == undo.Area:
		t.Area.Seq = seq
	case t.Kind == undo.Trigger:
		t.Trigger.Seq = seq
	case t.Kind == undo.Parameter:
		t.Parameter.Seq = seq
	}
}

// EditActor gives an actor a record of its own, and returns the state for the caller to change.
func (t *Thing) EditActor() *events.ActorState {
	if t.Actor == nil {
		t.Actor = &world.Actor{State: &events.ActorState{Actor: t.Table.Actor}}
	} else {
		t.Actor = t.Actor.Clone()
	}
	return t.Actor.State
}
