// Package undo describes a repair's plan: what each thing holds now, and what it is to hold.
// It is plain data. The package planner makes a plan, and each kind in the package records carries out its share.
package undo

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Plan is made on a world at Through, and holds only while that has its epoch and manifest.
type Plan struct {
	Through, Epoch uint64
	Manifest       design.Hash
	Changes        []Change
	// Cancelled lists picked events that other picked events have undone, and Left those of which something stays.
	Cancelled, Left []uint64
}

// Undone sorts the picked events by what has become of them, once some changes are made and others left out.
func (p *Plan) Undone(made, leftOut []Change) (wholly, partly []uint64) {
	stays := map[uint64]bool{}
	for _, seq := range slices.Concat(p.Left, seqsOf(leftOut)) {
		stays[seq] = true
	}
	undone := slices.Concat(p.Cancelled, seqsOf(made))
	slices.Sort(undone)
	for _, seq := range slices.Compact(undone) {
		if stays[seq] {
			partly = append(partly, seq)
		} else {
			wholly = append(wholly, seq)
		}
	}
	return wholly, partly
}

func seqsOf(changes []Change) (seqs []uint64) {
	for i := range changes {
		seqs = append(seqs, changes[i].Undoes...)
	}
	return seqs
}

// Change takes one thing from what it holds at the plan's seq to what it is to hold.
// Target's site is where the thing is once the plan's actors have moved.
type Change struct {
	Now, Target Holding
	// Undoes lists the picked events that the change undoes.
	Undoes []uint64
	// Group, unless it is 0, is shared by changes that are made together or not at all.
	Group uint32
	// Anchor is the actor that the thing belongs to, if it does.
	Anchor Anchor
}

// Anchor is an actor's name, and what was to be found under it at the plan's seq.
type Anchor struct {
	Level, Actor string
	Presence     uint64
}

// AnchorIn returns the anchor of a name in a world.
func AnchorIn(w *world.World, level, actor string) Anchor {
	anchor := Anchor{Level: level, Actor: actor}
	record := w.Level(level).Actor(actor)
	if record == nil {
		return anchor
	}
	anchor.Presence = record.Identity(level) << 2
	if record.IsVisitor() {
		anchor.Presence |= 1
	}
	if record.State.Destroyed {
		anchor.Presence |= 2
	}
	return anchor
}

// Foreign marks the origin of an actor or an instance that is copied from another world. It gets a new one here.
const Foreign = 1 << 63

// Moves reports whether the change takes an actor to another level.
func (c *Change) Moves() bool { return c.Now.Kind == Actor && c.Now.Level != c.Target.Level }

// Kind says which kind of record a site holds. The numbers are in a cluster's messages.
type Kind uint32

// The kinds.
const (
	Actor Kind = iota + 1
	Instance
	// Parameter is one of a collection's.
	Parameter
	// GameRecord is one of the world's own.
	GameRecord
	// Player is a player's whole record.
	Player
	// Component is one that was added in play, apart from its instances.
	Component
	Area
	Trigger
)

// Site is where one record is, or would be.
type Site struct {
	Kind  Kind
	Level string
	// These are an instance's. A component's site has only Table, and an actor's only Table.Actor.
	Table world.TableID
	List  world.List
	Key   world.Key
	// Value names a parameter or, without a collection, a game record, a player, an area or a trigger.
	Value world.ParameterID
}

// ActorSite returns the site of an actor's record.
func ActorSite(level, actor string) Site {
	return Site{Kind: Actor, Level: level, Table: world.TableID{Actor: actor}}
}

// InstanceSite returns the site of an instance's record.
func InstanceSite(level string, table world.TableID, list world.List, key world.Key) Site {
	return Site{Kind: Instance, Level: level, Table: table, List: list, Key: key}
}

// ToolSite returns the site of an area's or a trigger's record.
func ToolSite(kind Kind, level, name string) Site {
	return Site{Kind: kind, Level: level, Value: world.ParameterID{Name: name}}
}

// IsValue is true for the kinds whose records can't be told by the seq that wrote
// them, since one event writes several, or since they keep no seq.
func (s Site) IsValue() bool {
	return s.Kind == Parameter || s.Kind == GameRecord || s.Kind == Player || s.Kind == Component
}

// IsTool reports whether the site is that of an area or a trigger.
func (s Site) IsTool() bool { return s.Kind == Area || s.Kind == Trigger }

// Describe names a site in a message.
func (s Site) Describe() string {
	switch s.Kind {
	case Player:
		return fmt.Sprintf("the record of player %q", s.Value.Name)
	case GameRecord:
		return fmt.Sprintf("the game record %q", s.Value.Name)
	case Instance:
		return fmt.Sprintf("the instance at %v in %q", s.Key.At, s.Level)
	default:
		return fmt.Sprintf("%q in %q", cmp.Or(s.Value.Name, s.Table.Component, s.Table.Actor), s.Level)
	}
}

// IsAdded reports whether the site is that of an instance added in play.
func (s Site) IsAdded() bool { return s.Kind == Instance && s.List == world.Added }

// Compare orders sites by level, and then by name and place.
func (s Site) Compare(o Site) int {
	return cmp.Or(
		cmp.Compare(s.Level, o.Level),
		s.Table.Compare(o.Table),
		cmp.Compare(s.List, o.List),
		s.Key.Compare(o.Key),
		s.Value.Compare(o.Value),
		cmp.Compare(s.Kind, o.Kind),
	)
}

// Holding is what a site holds at some moment.
type Holding struct {
	Site
	// Record is an instance's; its Seq is 0 if there is none.
	Record world.Record
	// InPlay describes the component, or the instance's, if that was added in play.
	InPlay *events.ComponentAdded
	// Whole is the design that an instance's whole list stays with, or nil (I8).
	Whole *world.Basis

	// A site of any other kind holds one of these, or none.
	Actor      *world.Actor
	Area       world.Area
	Trigger    world.Trigger
	Parameter  world.CollectionValue
	GameRecord *events.GameRecord
	Player     *events.PlayerState
}

// Seq returns the event that last wrote the record, or 0 if there is none or its kind keeps no seq.
func (h *Holding) Seq() uint64 {
	if h.Actor != nil {
		return h.Actor.Seq
	}
	return cmp.Or(h.Record.Seq, h.Area.Seq, h.Trigger.Seq, h.Parameter.Seq)
}

// HasRecord reports whether the site holds anything.
func (h *Holding) HasRecord() bool {
	switch h.Kind {
	case Area: // Its record may hold nothing but when it was last switched or marked.
		return h.Area.Placed != nil || h.Area.Enabled != nil || h.Area.Removed || h.Area.Mark != 0
	case Trigger:
		return h.Trigger != world.Trigger{Seq: h.Trigger.Seq}
	case Component:
		return h.InPlay != nil
	default:
		return h.Seq() != 0 || h.GameRecord != nil || h.Player != nil
	}
}

// IsPlacedTool reports whether the holding is the record of an area or a trigger that was placed in play.
func (h *Holding) IsPlacedTool() bool { return h.Area.Placed != nil || h.Trigger.Placed != nil }

// IsSpawned reports whether the holding is the record of a spawned actor.
func (h *Holding) IsSpawned() bool { return h.Actor != nil && h.Actor.State.Spawned }
