package console

import (
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// shownLevel is one level of a frozen world.
type shownLevel struct {
	name    string
	world   *world.World
	design  *design.Level
	library *design.Library
}

// markKind names a layer of the map, as web/glyphs.js does.
type markKind string

const (
	designedInstance  markKind = "design"
	goneThing         markKind = "gone"
	removedInstance   markKind = "removed"
	movedInstance     markKind = "moved"
	changedInstance   markKind = "changed"
	addedInstance     markKind = "added"
	unmatchedInstance markKind = "unmatched"
	placedActor       markKind = "actor"
	spawnedActor      markKind = "spawned"
	destroyedActor    markKind = "destroyed"
)

// markKinds are those that a scene has.
var markKinds = []markKind{
	removedInstance, movedInstance, changedInstance, addedInstance, unmatchedInstance, placedActor, spawnedActor, destroyedActor,
}

// mark is something to draw over the design: an actor or, with a component, an instance.
type mark struct {
	kind  markKind
	at    geom.Vec
	table world.TableID
	key   world.Key
	added bool
}

func (m mark) isActor() bool { return m.table.Component == "" }

// marker receives what differs from a level's design.
type marker struct {
	mark func(mark)
	// hide gets the runs of a component's instances that don't stand as designed.
	hide func(component *design.Component, first, count int)
}

func (m marker) hideAll(actor *design.Actor) {
	for _, component := range actor.Components {
		m.hide(component, 0, component.Len())
	}
}

func (l *shownLevel) markAll(m marker) error {
	state := l.world.Level(l.name)
	for id, table := range state.Tables.All() {
		if err := l.markTable(m, id, table); err != nil {
			return err
		}
	}
	if l.design != nil {
		for _, actor := range l.design.Actors {
			if name := actor.Described.Name; !state.Actors.Has(world.Name(name)) {
				l.markActor(m, world.LiveActor{Name: name, Design: actor})
			}
		}
	}
	for name := range state.Actors.All() {
		actor, err := l.world.FindActor(l.name, string(name))
		if err != nil {
			return err
		}
		l.markActor(m, actor)
	}
	return nil
}

func (l *shownLevel) markActor(m marker, actor world.LiveActor) {
	if actor.Design == nil {
		return
	}
	kind := placedActor
	switch {
	case actor.Record.IsAbsence(): // It is drawn where it has gone.
		m.hideAll(actor.Design)
		return
	case actor.State().GetDestroyed():
		kind = destroyedActor
		m.hideAll(actor.Design)
	case actor.Record.IsUndesigned():
		if !actor.Record.IsVisitor() {
			kind = spawnedActor
		}
		for _, component := range actor.Design.Components {
			id := world.TableID{Actor: actor.Name, Component: component.Name, Mesh: component.Mesh}
			markUndesigned(m, id, component, l.world.Level(l.name).Tables.At(id))
		}
	}
	if at := actor.At(); len(at) > 0 {
		m.mark(mark{kind: kind, at: geom.At(at), table: world.TableID{Actor: actor.Name}})
	}
}

func (l *shownLevel) markTable(m marker, id world.TableID, table *world.Table) error {
	binding, err := l.world.Bind(l.name, id.Actor, id.Component)
	if err != nil {
		return err
	}
	status := binding.Status(id, table)
	if status == world.Dormant {
		return nil
	}
	var basis *design.Component
	if status == world.Applies {
		if basis, err = binding.BasisOf(table, l.library); err != nil {
			return err
		}
		// A whole list that stayed with an older design replaces today's.
		if table.Whole && binding.Design != nil && basis != binding.Design {
			m.hide(binding.Design, 0, binding.Design.Len())
			markUndesigned(m, id, basis, table)
		}
	}
	for _, list := range world.Lists {
		for key, record := range table.Records(list).All() {
			one := mark{unmatchedInstance, key.At, id, key, list == world.Added}
			switch {
			case status != world.Applies || list == world.Unmatched:
			case list == world.Added:
				one.kind = addedInstance
			default:
				one.kind, one.at = standingOf(key, record)
				if found, ok := basis.At(key.At, key.Nth); ok {
					m.hide(basis, found.Instance, 1)
				}
			}
			m.mark(one)
		}
	}
	return nil
}

func standingOf(key world.Key, record world.Record) (markKind, geom.Vec) {
	switch detail := record.Details(); {
	case record.Removed:
		return removedInstance, key.At
	case detail.Parts&world.HasTo != 0:
		return movedInstance, detail.To
	default:
		return changedInstance, key.At
	}
}

// markUndesigned marks as added the untouched instances of a component that the level's design doesn't hold.
func markUndesigned(m marker, id world.TableID, component *design.Component, table *world.Table) {
	if component == nil {
		return
	}
	for at, nth := range instancesOf(component) {
		if key := world.KeyOf(at, nth); !table.Records(world.Designed).Has(key) {
			m.mark(mark{kind: addedInstance, at: at, table: id, key: key})
		}
	}
}
