// Package undo describes a rollback's plan: what each thing holds now, and what it is to hold.
package undo

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Plan is made on a world at Through, and holds only while that has its epoch and manifest.
type Plan struct {
	Through, Epoch uint64
	Manifest       design.Hash
	Changes        []Change
}

// Change takes one thing from what it held at the plan's seq to what it held before.
type Change struct{ Now, Target Holding }

// Site is where an instance's record is or, without a component, an actor's.
type Site struct {
	Level string
	Table world.TableID
	List  world.List
	Key   world.Key
	// Value, in place of a table, names a collection's parameter or, without a collection, one of the world's game records.
	Value world.ParameterID
}

// IsActor reports whether the site is that of an actor's record.
func (s Site) IsActor() bool { return s.Table.Component == "" && !s.IsValue() }

// ActorSite returns the site of an actor's record.
func ActorSite(level, actor string) Site {
	return Site{Level: level, Table: world.TableID{Actor: actor}}
}

// Holding is what a site holds at some moment.
type Holding struct {
	Site
	// Record is an instance's; its Seq is 0 if there is none.
	Record world.Record
	// InPlay describes the instance's component, if that was added in play.
	InPlay *events.ComponentAdded

	// Actor is an actor's record, or nil.
	Actor *world.Actor
	// Tools are the areas and triggers that went with the actor.
	Tools []Tool

	// A value's site holds one of these, or neither.
	Parameter  world.CollectionValue
	GameRecord *events.GameRecord
}

// Tool is the record of an area or, if IsTrigger is set, of a trigger.
type Tool struct {
	Name      string
	IsTrigger bool
	Area      world.Area
	Trigger   world.Trigger
}

// Read returns what a site holds.
func Read(w *world.World, site Site) Holding {
	if site.IsValue() {
		return readValue(w, site)
	}
	h, level := Holding{Site: site}, w.Level(site.Level)
	if site.IsActor() {
		h.Actor = level.Actors.At(world.Name(site.Table.Actor))
		return h
	}
	table := level.Tables.At(site.Table)
	if h.Record = table.Records(site.List).At(site.Key); table != nil && table.InPlay {
		id := site.Table
		h.InPlay = &events.ComponentAdded{Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, CustomCount: uint32(table.Basis.CustomCount)}
	}
	return h
}

// Seq returns the event that last wrote an instance's or an actor's record, or 0 if there is none.
func (h *Holding) Seq() uint64 {
	if h.Actor != nil {
		return h.Actor.Seq
	}
	return h.Record.Seq
}

// Content returns what the record says, without its history, or nil if there is none.
func (h *Holding) Content() proto.Message {
	switch {
	case h.IsValue():
		return h.valueContent()
	case h.Actor != nil:
		return h.Actor.State
	case h.Record.Seq == 0:
		return nil
	}
	looks := h.Record.Detail.Looks()
	state := &events.InstanceState{
		Removed: h.Record.Removed, To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom,
		Animation: looks.Animation, Values: h.Record.Details().Values,
	}
	if h.Record.Timed {
		state.RemovedAt = &h.Record.RemovedAt
	}
	if h.List == world.Added {
		state.At = h.Key.At.Slice()
	}
	return state
}

// Same reports whether two holdings of one thing would look alike in a state.
func (h *Holding) Same(other *Holding) bool { return proto.Equal(h.Content(), other.Content()) }

// Standing sums a holding up. other is another holding of the same thing.
func (h *Holding) Standing(other *Holding) events.Standing_Value {
	spawned := func(h *Holding) bool { return h.List == world.Added || h.Actor != nil && h.Actor.State.Spawned }
	switch {
	case h.IsValue():
		return h.valueStanding()
	case h.Seq() == 0 && (spawned(h) || spawned(other)):
		return events.Standing_gone
	case h.Seq() == 0:
		return events.Standing_as_designed
	case spawned(h):
		return events.Standing_added
	case h.List == world.Unmatched:
		return events.Standing_unmatched
	case h.Record.Removed || h.Actor != nil && h.Actor.State.Destroyed:
		return events.Standing_removed
	default:
		return events.Standing_changed
	}
}
