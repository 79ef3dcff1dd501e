package records

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// Regridded tells where the regrids since some moment would have put a record that was gone by then.
// A rollback brings it back there.
type Regridded struct {
	w   *world.World
	all regrids
}

// RegriddedSince takes the moment's manifest, and how many of the world's updates had been.
func RegriddedSince(w *world.World, then *design.Manifest, updates int) (Regridded, error) {
	all, err := newRegrids(w, then, w.Updates[updates:])
	return Regridded{w, all}, err
}

// Site returns that of a holding, whose own has followed the renames since.
func (r Regridded) Site(held undo.Holding) undo.Site {
	site := held.Site
	g := r.all.of(site.Level)
	if g == nil {
		return site
	}
	if site.Kind == undo.Actor && held.Actor.IsUndesigned() {
		site.Level = g.home(site.Level, grid.PlaceOf(held.Actor.State.At))
		return site
	}
	thing := actorThing(site.Level, site.Table.Actor)
	successor, fit := g.successor(r.w, thing)
	heir := grid.Address{Level: successor.Level, Actor: successor.Name, Component: site.Table.Component}
	_, wasDesigned := g.succession.Before.Get(thing)
	isOfPart := fit == grid.ByPlace && g.isPart(heir, site.Table.Mesh)
	if site.Kind == undo.Actor || isOfPart {
		site.Level = successor.Level
		site.Table.Actor = successor.Name
		return site
	}
	if !wasDesigned {
		return r.withSpawned(site)
	}
	hadDesign := g.earlier[site.Level].Actor(site.Table.Actor).Component(site.Table.Component) != nil
	table := &world.Table{InPlay: site.IsAdded() && !hadDesign}
	to := looseTable{tableSite{site.Level, site.Table}, table, g, heir}.siteOf(site.List, site.Key.At, grid.Seats{})
	site.Level = to.level
	site.Table = to.id
	return site
}

func (g *regrid) isPart(heir grid.Address, mesh string) bool {
	c := g.Level(heir.Level).Actor(heir.Actor).Component(heir.Component)
	return c != nil && c.Mesh == mesh && !isGroundCover(c.Kind)
}

// withSpawned puts an instance with its spawned actor, if that has left the level and one of the map's has it.
func (r Regridded) withSpawned(site undo.Site) undo.Site {
	if r.w.Level(site.Level).Actor(site.Table.Actor).IsUndesigned() {
		return site
	}
	for name, level := range r.w.Levels.All() {
		if level.Actor(site.Table.Actor).IsUndesigned() && r.all.of(string(name)) == r.all.of(site.Level) {
			site.Level = string(name)
			break
		}
	}
	return site
}
