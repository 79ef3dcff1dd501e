package records

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// Relocation tells where one design_set would have put a record that was gone by then. A rollback brings it back there.
type Relocation struct {
	before, after *world.World
	renames       renames
	regrids       regrids
	// made holds the sites that the actors which play has brought have afterwards. It is filled when first needed.
	made map[madeActor]undo.Site
}

// madeActor is what an update leaves alone of an actor that play has brought.
type madeActor struct {
	seq  uint64
	at   geom.Vec
	stem string
}

func madeActorOf(record *world.Actor) madeActor {
	made := madeActor{seq: record.Seq}
	if record.State.Spawned {
		made.at = geom.At(record.State.At)
		made.stem, _, _ = strings.Cut(record.State.Actor, "~")
	}
	return made
}

// NewRelocation takes the world just before a design_set, and just after.
func NewRelocation(before, after *world.World) (*Relocation, error) {
	updates := after.Updates[len(before.Updates):]
	r := &Relocation{before: before, after: after}
	if len(updates) > 0 {
		r.renames = index(updates[0])
	}
	var err error
	r.regrids, err = newRegrids(after, before.Manifest, updates)
	return r, err
}

// Level returns a level's new name.
func (r *Relocation) Level(name string) string { return r.renames.level(name) }

// Standing returns the new site of an actor that play has brought, if one was at a site.
func (r *Relocation) Standing(site undo.Site) (undo.Site, bool) {
	record := r.before.Level(site.Level).Actor(site.Table.Actor)
	if !record.IsUndesigned() {
		return site, false
	}
	if r.made == nil {
		r.made = map[madeActor]undo.Site{}
		for level, state := range r.after.Levels.All() {
			for name, other := range state.Actors.All() {
				if other.IsUndesigned() {
					r.made[madeActorOf(other)] = undo.ActorSite(string(level), string(name))
				}
			}
		}
	}
	moved, found := r.made[madeActorOf(record)]
	return moved, found
}

// Brought returns the level for an actor that play had brought into another, and that stood at a place, if any.
func (r *Relocation) Brought(level string, at []float64) string {
	level = r.Level(level)
	if g := r.regrids.of(level); g != nil {
		return g.home(level, grid.PlaceOf(at))
	}
	return level
}

// Placed returns the site of an actor of the design.
func (r *Relocation) Placed(site undo.Site) undo.Site {
	thing := r.renames.thing(actorThing(site.Level, site.Table.Actor))
	if g := r.regrids.of(thing.Level); g != nil {
		thing, _ = g.successor(r.after, thing)
	}
	return undo.ActorSite(thing.Level, thing.Name)
}

// Classes returns a record, which may be nil, under the update's names for its classes.
func (r *Relocation) Classes(level string, record *world.Actor) *world.Actor {
	return r.renames.withClasses(level, record)
}

// Table returns an instance's site under the names that the update gives its table. inPlay is set for a component added in play.
func (r *Relocation) Table(site undo.Site, inPlay bool) (undo.Site, error) {
	designed, err := r.before.Manifest.Level(site.Level)
	if err != nil {
		return site, err
	}
	isPlaced := designed.Actor(site.Table.Actor) != nil && r.before.Level(site.Level).Actor(site.Table.Actor).IsAtHome()
	m := move{renames: r.renames, w: r.after, from: site.Level, level: r.before.Level(site.Level)}
	site.Level, site.Table, err = m.table(site.Table)
	g := r.regrids.of(site.Level)
	if g == nil || !isPlaced || err != nil {
		return site, err
	}
	successor, fit := g.successor(r.after, actorThing(site.Level, site.Table.Actor))
	heir := grid.Address{Level: successor.Level, Actor: successor.Name, Component: site.Table.Component}
	table := &world.Table{InPlay: inPlay}
	table.Basis.Size = sizeOf(g.earlier[site.Level].Actor(site.Table.Actor).Component(site.Table.Component))
	to := tableSite{heir.Level, world.TableID{Actor: heir.Actor, Component: heir.Component, Mesh: site.Table.Mesh}}
	if fit != grid.ByPlace || !g.isUncut(heir, site.Table.Mesh, table) {
		to = looseTable{tableSite{site.Level, site.Table}, table, g, heir}.siteOf(site.List, site.Key.At, grid.Seats{})
	}
	site.Level = to.level
	site.Table = to.id
	return site, nil
}

func sizeOf(c *design.Component) int {
	if c == nil {
		return 0
	}
	return c.Len()
}

// Matched returns the site of the design instance that an earlier key names in a world, or else the key as unmatched.
func Matched(w *world.World, designs *design.Library, site undo.Site) (undo.Site, error) {
	if site.IsAdded() {
		return site, nil
	}
	binding, err := w.Bind(site.Level, site.Table.Actor, site.Table.Component)
	if err != nil {
		return site, err
	}
	basis, err := binding.BasisOf(w.Level(site.Level).Tables.At(site.Table), designs)
	site.List = world.Unmatched
	if found, ok := basis.Find(site.Key.At, site.Key.Nth, nil, binding.Settings.Reach()); ok {
		site.List = world.Designed
		site.Key = world.KeyOf(found.At, found.Nth)
	}
	return site, err
}

// Recarried returns tools with another name for their carrier.
func Recarried(tools []undo.Tool, from, to string) []undo.Tool {
	tools = slices.Clone(tools)
	for i := range tools {
		area, trigger := &tools[i].Area, &tools[i].Trigger
		if area.Placed.GetActor() == from {
			area.Placed = proto.CloneOf(area.Placed)
			area.Placed.Actor = to
		}
		if trigger.Placed.GetActor() == from {
			trigger.Placed = proto.CloneOf(trigger.Placed)
			trigger.Placed.Actor = to
		}
	}
	return tools
}
