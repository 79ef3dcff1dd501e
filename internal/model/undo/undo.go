// Package undo describes a rollback's plan: what each thing holds now, and what it is to hold.
// It is plain data. The package rollback makes a plan, and each kind in the package records carries out its share.
package undo

import (
	"cmp"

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

// Moves reports whether the change takes an actor to another level.
func (c *Change) Moves() bool { return c.Now.Kind == Actor && c.Now.Level != c.Target.Level }

// Kind says which kind of record a site holds. The numbers are in a cluster's messages.
type Kind uint32

// A rollback restores actors, then instances, and then the values.
const (
	Actor Kind = iota + 1
	Instance
	// Parameter is one of a collection's.
	Parameter
	// GameRecord is one of the world's own.
	GameRecord
	// Player is a player's whole record.
	Player
)

// Site is where one record is, or would be.
type Site struct {
	Kind  Kind
	Level string
	// These are an instance's. An actor's site has only Table.Actor.
	Table world.TableID
	List  world.List
	Key   world.Key
	// Value names a parameter or, without a collection, a game record or a player.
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

// IsValue is true for the kinds whose records can't be told by the seq that wrote
// them, since one event writes several, or since they keep no seq.
func (s Site) IsValue() bool { return s.Kind == Parameter || s.Kind == GameRecord || s.Kind == Player }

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
	// InPlay describes the instance's component, if that was added in play.
	InPlay *events.ComponentAdded

	// Actor is an actor's record, or nil.
	Actor *world.Actor
	// Tools are the areas and triggers that went with the actor.
	Tools []Tool

	// A value's site holds one of these, or none.
	Parameter  world.CollectionValue
	GameRecord *events.GameRecord
	Player     *events.PlayerState
}

// Tool is the record of an area or, if IsTrigger is set, of a trigger.
type Tool struct {
	Name      string
	IsTrigger bool
	Area      world.Area
	Trigger   world.Trigger
}

// Seq returns the event that last wrote an instance's or an actor's record, or 0 if there is none.
func (h *Holding) Seq() uint64 {
	if h.Actor != nil {
		return h.Actor.Seq
	}
	return h.Record.Seq
}

// IsSpawned reports whether the holding is the record of a spawned actor.
func (h *Holding) IsSpawned() bool { return h.Actor != nil && h.Actor.State.Spawned }
