package world

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// Binding is what today's design and rules say of one component's name.
type Binding struct {
	// Actor and Design are nil where the design lacks them.
	Actor    *design.Actor
	Design   *design.Component
	Settings settings.Instances

	maxInstances int
}

// ActorOf returns today's design of an actor, or the one that a spawned actor brought, or nil.
func (w *World) ActorOf(level, name string) (*design.Actor, error) {
	if w.Counts.Actors == 0 { // Instances are the hot path, and many worlds have only those.
		designed, err := w.Manifest.Level(level)
		return designed.Actor(name), err
	}
	actor, err := w.FindActor(level, name)
	return actor.Design, err
}

// Bind looks a component up.
func (w *World) Bind(level, actor, component string) (Binding, error) {
	designed, err := w.ActorOf(level, actor)
	b := Binding{Actor: designed, Design: designed.Component(component), maxInstances: w.Rules.MaxInstances()}
	b.Settings = w.Rules.Instances(actor, b.Described())
	return b, err
}

// Described returns the actor's class, tags and settings, or nil.
func (b *Binding) Described() *events.Actor {
	if b.Actor == nil {
		return nil
	}
	return b.Actor.Described
}

// Basis returns the basis of a table that is matched to today's design.
func (b *Binding) Basis() Basis {
	if b.Design == nil {
		return Basis{}
	}
	return Basis{b.Actor.Design, b.Actor.Described.Name, b.Design.Name, b.Design.Fingerprint, b.Design.Len(), b.Design.CustomCount}
}

// Untracked returns the issue code and the reason if changes made for mesh
// don't save, and "" otherwise. inPlay is true for a component added in play.
func (b *Binding) Untracked(mesh string, inPlay bool) (code, why string) {
	// A component that the design lacks gets the benefit of the doubt.
	kind := events.ComponentKind_foliage
	if b.Design != nil {
		kind = b.Design.Kind
	} else if inPlay {
		kind = events.ComponentKind_static
	}
	if why := b.Settings.WhyNotTaken(b.Described(), kind, mesh); why != "" {
		return events.NotTracked, why
	}
	if b.Design != nil && b.Design.Len() > b.maxInstances {
		return events.TooManyInstances, "it is designed with more instances than max_instances; raise that or split the component"
	}
	return "", ""
}

// Status says how a table stands to today's design and rules.
type Status int

const (
	// Applies is the table that a load sets and events change.
	Applies Status = iota
	// Dormant is not tracked now, and waits untouched until it is again (S2).
	Dormant
	// OtherMesh was made for another mesh than the component shows (U3).
	OtherMesh
	// Missing belongs to a component that the design lacks (U5).
	Missing
)

// Status judges one of the component's tables.
func (b *Binding) Status(id TableID, table *Table) Status {
	switch code, _ := b.Untracked(id.Mesh, table.InPlay); {
	case code != "":
		return Dormant
	case b.Design != nil && b.Design.Mesh != id.Mesh:
		return OtherMesh
	case b.Design == nil && !table.InPlay:
		return Missing
	default:
		return Applies
	}
}

// BasisOf returns the designed component that a table's keys name: today's, unless
// a whole list has stayed with an older one. It is nil if there is none.
func (b *Binding) BasisOf(table *Table, library *design.Library) (*design.Component, error) {
	switch {
	case table == nil || b.Design != nil && b.Design.Fingerprint == table.Basis.Fingerprint:
		return b.Design, nil
	case !table.Whole || table.Basis.Fingerprint == design.Hash{}:
		return nil, nil
	}
	older, err := library.Level(table.Basis.Design)
	return older.Actor(table.Basis.Actor).Component(table.Basis.Component), err
}
