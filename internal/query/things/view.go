package things

import (
	"cmp"
	"iter"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// View reads one world, which must not change meanwhile.
//
// Reading may need a design that can't be loaded. The view then goes on as if the level had none, and
// [View.Err] says so. Nothing that it gave may be used before that is checked.
type View struct {
	World *world.World

	// These hold the sites of what play has made, by origin. Each is filled when first needed.
	spawned, added map[uint64]undo.Site
	err            error
}

// In returns the view of a world.
func In(w *world.World) *View { return &View{World: w} }

// Err returns the first failure to load a design.
func (v *View) Err() error { return v.err }

// Check notes a failure, for a caller that reads the world's designs by itself.
func (v *View) Check(err error) { v.err = cmp.Or(v.err, err) }

// Design returns a level's, or nil.
func (v *View) Design(level string) *design.Level {
	designed, err := v.World.Manifest.Level(level)
	v.Check(err)
	return designed
}

// ActorAt returns the actor that a name means in a level.
func (v *View) ActorAt(level, name string) ActorID {
	if name == "" {
		return ActorID{Home: level}
	}
	record := v.World.Level(level).Actor(name)
	if origin := record.Identity(level); origin != 0 {
		return ActorID{Origin: origin}
	}
	return ActorID{Home: world.DesignLevel(level, record), Name: name}
}

// At returns the thing at a site. It reports false if the site only stands in for one that is elsewhere.
func (v *View) At(site undo.Site) (Thing, bool) {
	t := Thing{Holding: records.HoldingAt(v.World, site), ID: ID{Kind: site.Kind, Value: site.Value}}
	switch site.Kind {
	case undo.Actor:
		t.ID.Actor = v.ActorAt(site.Level, site.Table.Actor)
		if t.Actor != nil && t.Actor.State.GetParent() != "" {
			t.Owner = v.ActorAt(site.Level, t.Actor.State.GetParent())
		}
		return t, !t.Actor.IsAbsence()
	case undo.Instance, undo.Component:
		t.Owner = v.ActorAt(site.Level, site.Table.Actor)
		t.ID = t.ComponentID()
		t.ID.Kind = site.Kind
		t.ID.List = site.List
		t.ID.Key = site.Key
		if site.IsAdded() {
			t.ID = ID{Kind: undo.Instance, Origin: t.Record.Details().Origin}
		}
	case undo.Area, undo.Trigger:
		return v.tool(t)
	case undo.Parameter:
		t.ID.Actor.Home = site.Level
	case undo.GameRecord, undo.Player:
	}
	return t, true
}

// Where returns an actor's site. It reports false for a spawned one that is gone.
func (v *View) Where(actor ActorID) (undo.Site, bool) {
	if actor.Origin != 0 {
		site, stands := v.spawnedSites()[actor.Origin]
		return site, stands
	}
	level, _ := v.World.Visitor(actor.Home, actor.Name)
	return undo.ActorSite(cmp.Or(level, actor.Home), actor.Name), true
}

// Actor returns an actor. One that is gone has no site.
func (v *View) Actor(actor ActorID) Thing {
	return v.Find(&Thing{Holding: undo.Holding{Site: undo.Site{Kind: undo.Actor}}, ID: OfActor(actor)})
}

// Find returns what the world has of a thing that another world, or another moment, has.
// If that is no record, the site is where one would be, or else the other's.
func (v *View) Find(other *Thing) Thing {
	blank := other.Blank()
	site, known := v.siteOf(&blank)
	if !known {
		return blank
	}
	if found, ok := v.At(site); ok && found.ID == other.ID {
		return found
	}
	if other.IsTool() { // One that has stayed behind, or was removed on the way.
		home := undo.ToolSite(other.Kind, other.ID.Actor.Home, other.Value.Name)
		if found, ok := v.At(home); ok && found.ID == other.ID {
			return found
		}
	}
	blank.Site = site
	return blank
}

func (v *View) siteOf(t *Thing) (undo.Site, bool) {
	if t.ID.Origin != 0 {
		if site, stands := v.addedSites()[t.ID.Origin]; stands {
			return site, true
		}
		return t.Site, false
	}
	site := t.Site
	if !t.ID.Actor.IsActor() {
		return site, true
	}
	owner, stands := v.Where(t.ID.Actor)
	site.Level = owner.Level
	if !t.IsTool() {
		site.Table.Actor = owner.Table.Actor
	}
	return site, stands
}

func (v *View) spawnedSites() map[uint64]undo.Site {
	if v.spawned != nil {
		return v.spawned
	}
	v.spawned = map[uint64]undo.Site{}
	for name, level := range v.World.Levels.All() {
		for actor, record := range level.Actors.All() {
			if origin := record.Identity(string(name)); origin != 0 {
				v.spawned[origin] = undo.ActorSite(string(name), string(actor))
			}
		}
	}
	return v.spawned
}

func (v *View) addedSites() map[uint64]undo.Site {
	if v.added != nil {
		return v.added
	}
	v.added = map[uint64]undo.Site{}
	for name, level := range v.World.Levels.All() {
		for id, table := range level.Tables.All() {
			for key, record := range table.Records(world.Added).All() {
				v.added[record.Detail.Origin] = undo.InstanceSite(string(name), id, world.Added, key)
			}
		}
	}
	return v.added
}

// Made yields the spawned actors and the added instances, with their origins and in no order.
func (v *View) Made() iter.Seq2[uint64, undo.Site] {
	return func(yield func(uint64, undo.Site) bool) {
		for _, sites := range []map[uint64]undo.Site{v.spawnedSites(), v.addedSites()} {
			for origin, site := range sites {
				if !yield(origin, site) {
					return
				}
			}
		}
	}
}

// Live returns an actor together with its design.
func (v *View) Live(actor *Thing) world.LiveActor {
	live := world.LiveActor{Name: actor.Table.Actor, Record: actor.Actor}
	switch {
	case actor.IsSpawned():
		live.Design = actor.Actor.Design
	case actor.ID.Actor.Origin == 0:
		live.Design = v.Design(actor.ID.Actor.Home).Actor(actor.ID.Actor.Name)
	}
	return live
}

// Parent returns an actor's parent, whether play or the design gave it that.
func (v *View) Parent(actor *Thing) ActorID {
	if name := v.Live(actor).Parent(); name != "" && !actor.Owner.IsActor() {
		return ActorID{Home: actor.Level, Name: name}
	}
	return actor.Owner
}

// Contents lists the records of an actor's components and instances.
func (v *View) Contents(actor undo.Site) []Thing {
	var contents []Thing
	for _, id := range v.World.Level(actor.Level).TableIDs(actor.Table.Actor, "") {
		contents = append(contents, v.InTable(actor.Level, id)...)
	}
	return contents
}

// InTable lists a table's records, after that of its component if it has one.
func (v *View) InTable(level string, id world.TableID) []Thing {
	var list []Thing
	for site := range tableSites(level, id, nil, v.World.Level(level).Tables.At(id)) {
		t, _ := v.At(site)
		list = append(list, t)
	}
	return list
}

// Attached lists the children, areas and triggers that play has attached to an actor.
func (v *View) Attached(actor undo.Site) []Thing {
	var list []Thing
	for a := range v.World.Level(actor.Level).AttachmentsOf(actor.Table.Actor) {
		t, _ := v.At(records.AttachmentSite(actor.Level, a))
		list = append(list, t)
	}
	return list
}

// Places returns where a thing is, and where it is designed if that is elsewhere. Many have no place.
func (v *View) Places(t *Thing) (places []geom.Vec) {
	add := func(at *geom.Vec) {
		if at != nil {
			places = append(places, *at)
		}
	}
	switch {
	case t.Kind == undo.Instance:
		add(grid.PlaceOf(t.Record.Detail.Looks().To))
		add(&t.Key.At)
	case t.Kind == undo.Actor:
		live := v.Live(t)
		add(grid.PlaceOf(live.At()))
		add(grid.PlaceOf(live.Home()))
	case t.IsPlacedTool():
		add(grid.MiddleOf(t.Placed()))
	case t.IsTool():
		designed, _ := v.DesignedTool(t)
		add(grid.MiddleOf(designed))
	}
	return places
}
