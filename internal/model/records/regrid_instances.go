package records

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// tableSite names a table within a world.
type tableSite struct {
	level string
	id    world.TableID
}

// looseTable is one whose records each go by their own place.
type looseTable struct {
	tableSite
	*world.Table
	regrid *regrid
	// heir is the component's address with its actor's successor. Of several that fit a record, the most like it wins.
	heir grid.Address
}

// takeLooseTables takes out all of the maps' tables but those that go whole with their actors.
func (p *regridPlan) takeLooseTables() []looseTable {
	var loose []looseTable
	for key, level := range p.w.Freeze().Levels.All() {
		name := string(key)
		g := p.all.of(name)
		if g == nil {
			continue
		}
		for id, table := range level.Tables.All() {
			if level.Actor(id.Actor).IsUndesigned() {
				continue
			}
			thing := actorThing(name, id.Actor)
			fit := p.follow(g, thing)
			heir := grid.Address{Level: p.decided[thing].level, Actor: p.decided[thing].name, Component: id.Component}
			if fit != grid.ByPlace || !g.isUncut(heir, id.Mesh, table) {
				loose = append(loose, looseTable{tableSite{name, id}, table, g, heir})
				p.w.SetTable(name, id, nil)
			}
		}
	}
	return loose
}

// isUncut reports whether a component is a part of its actor, as a rack's pegs are, and not ground cover that cells share out.
func (g *regrid) isUncut(heir grid.Address, mesh string, table *world.Table) bool {
	actor := g.Level(heir.Level).Actor(heir.Actor)
	if table.InPlay {
		for _, other := range actor.Components {
			if isGroundCover(other.Kind) {
				return false
			}
		}
		return true
	}
	c := actor.Component(heir.Component)
	return c != nil && c.Mesh == mesh && c.Len() == table.Basis.Size && !isGroundCover(c.Kind)
}

func isGroundCover(kind events.ComponentKind_Value) bool {
	return kind == events.ComponentKind_foliage || kind == events.ComponentKind_pcg
}

// deal is a regrid's last step. The records that applied come first, so that no old orphan takes an instance from one.
func (p *regridPlan) deal(loose []looseTable) {
	seats := grid.Seats{}
	for _, list := range world.Lists {
		for _, from := range loose {
			for key, record := range from.Records(list).All() {
				to := from.siteOf(list, key.At, seats)
				p.put(from, to, list, key, record)
			}
		}
	}
	for _, from := range loose {
		if from.InPlay && from.Len() == 0 {
			to := from.inPlaySite(nil)
			p.w.EditTable(to.level, to.id, from.begin)
		}
	}
}

// siteOf returns the table for one of a loose table's records.
func (t looseTable) siteOf(list world.List, at geom.Vec, seats grid.Seats) tableSite {
	if t.InPlay {
		return t.inPlaySite(&at)
	}
	g := t.regrid
	// A design read from a table names each component after its mesh.
	mesh := cmp.Or(t.id.Mesh, t.id.Component)
	if list != world.Added {
		holder := g.Holding(mesh, at, t.heir, seats)
		if holder != nil {
			return siteOfComponent(holder)
		}
	}
	// An orphan waits in its own cell, where a later design is most likely to have its instance.
	level := g.home(t.level, &at)
	found := g.Planting(mesh, level, at, t.heir)
	if found != nil && (list == world.Added || found.Level == level) {
		return siteOfComponent(found)
	}
	return tableSite{level, t.id}
}

func siteOfComponent(c *grid.Component) tableSite {
	return tableSite{c.Level, world.TableID{Actor: c.Actor, Component: c.Component, Mesh: c.Design.Mesh}}
}

// inPlaySite finds the actor in another level for a component that was added in play: one of the same name, or class.
func (t looseTable) inPlaySite(at *geom.Vec) tableSite {
	g := t.regrid
	to := tableSite{g.home(t.level, at), t.id}
	level := g.Level(to.level)
	old, wasDesigned := g.succession.Before.Get(actorThing(t.level, t.id.Actor))
	if level.Actor(t.id.Actor) != nil || !wasDesigned {
		return to
	}
	for _, actor := range level.Actors {
		if actor.Described.Class == old.Class && len(actor.Components) > 0 {
			to.id.Actor = actor.Described.Name
			break
		}
	}
	return to
}

// begin prepares a table for a loose one's records. Without a basis, [Reconcile] matches it.
func (t looseTable) begin(table *world.Table) {
	switch {
	case table.InPlay:
	case t.InPlay && table.Len() == 0:
		table.InPlay = true
		table.Whole = true
		table.Basis = t.Basis
	default:
		table.Basis = world.Basis{}
	}
}

// put gives a record the next free nth if its key is taken, as by a stack that had been in two cells.
func (p *regridPlan) put(from looseTable, to tableSite, list world.List, key world.Key, record world.Record) {
	if list == world.Designed {
		list = world.Unmatched
	}
	p.noteFlow(from.level, to.level)
	p.w.EditTable(to.level, to.id, func(table *world.Table) {
		from.begin(table)
		newKey := key
		if table.Records(list).Has(key) {
			newKey = world.KeyOf(key.At, world.LowestFreeNth(table.Records(list), key.At))
		}
		table.Put(list, newKey, rekeyed(record, from.id, key, to.id, newKey))
	})
}
