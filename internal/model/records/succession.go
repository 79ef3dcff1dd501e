package records

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Address is what an event calls the thing that it concerns. What it lacks is empty.
type Address struct {
	// Thing is an actor, an area or a trigger. For an instance it is the actor. Without a name, it is just a level.
	grid.Thing
	Component, Mesh string
	// At is nil without a place. Nth and Added are the rest of an instance's key.
	At    *geom.Vec
	Nth   uint32
	Added bool
	// Adrift names a map if play had made the thing there, and it was gone by a regrid. Its cell is then a guess.
	Adrift string
}

// Within returns the address with another actor, area or trigger.
func (a Address) Within(thing grid.Thing) Address {
	a.Thing = thing
	a.Adrift = ""
	return a
}

// Succession tells what one update with renames has done to an address, whether or not a record had it by then.
//
// The designs answer nearly always. Only the state knows what play had made, and who got a number (U9). That takes a
// rebuild, so it is asked only about a name that the update concerns and the design can't explain.
type Succession struct {
	Update world.Update
	// Rules gives those that the update came under.
	Rules func() *settings.Rules
	// Before and After give the manifests on each side of the update.
	Before, After func() (*design.Manifest, error)
	// Fates gives the result of [FatesIn], and IsNumbered says whether a namesake of something has a number today.
	Fates      func() (Fates, error)
	IsNumbered func(name string) bool

	renames renames
	regrids regrids
	isReady bool
}

func (s *Succession) prepare() error {
	if s.isReady {
		return nil
	}
	s.renames = index(s.Update)
	if len(s.Update.Regridded()) > 0 {
		before, errBefore := s.Before()
		after, err := s.unplayed()
		if err = cmp.Or(errBefore, err); err != nil {
			return err
		}
		s.regrids, err = newRegrids(after, before, []world.Update{s.Update})
		if err != nil {
			return err
		}
	}
	s.isReady = true
	return nil
}

// unplayed returns a world that has only the design and, since a regrid needs them, the rules.
func (s *Succession) unplayed() (w *world.World, err error) {
	w = world.New()
	if len(s.Update.Regridded()) > 0 {
		w.Rules = s.Rules()
	}
	w.Manifest, err = s.After()
	return w, err
}

// Course is the way of all addresses that differ only in their places.
type Course struct {
	to Address
	// drift is set if the level goes by the place, and loose if the whole table does.
	drift *regrid
	loose *looseTable
}

// Of returns what becomes of one of those addresses. A design instance keeps its place, to be matched afterwards.
func (c *Course) Of(a Address) Address {
	to := c.to
	to.At = a.At
	to.Nth = a.Nth
	switch {
	case c.drift != nil:
		to.Level = c.drift.home(to.Level, a.At)
	case c.loose != nil && a.At != nil:
		list := world.Designed
		if a.Added {
			list = world.Added
		}
		to = to.inTable(c.loose.siteOf(list, *a.At, grid.Seats{}))
	case c.loose != nil && c.loose.InPlay:
		to = to.inTable(c.loose.inPlaySite(nil))
	}
	return to
}

func (a Address) inTable(site tableSite) Address {
	a.Level = site.level
	a.Name = site.id.Actor
	a.Component = site.id.Component
	a.Mesh = site.id.Mesh
	return a
}

// CourseOf ignores an address's place. away is set for a placed actor that may have been in another level, where a
// regrid leaves its tables whole.
func (s *Succession) CourseOf(a Address, away bool) (*Course, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	c := &Course{to: a}
	c.to.Level = s.renames.level(a.Level)
	c.to.Adrift = s.renames.level(a.Adrift)
	if a.Name == "" {
		return c, nil
	}
	w, err := s.unplayed()
	if err != nil {
		return nil, err
	}
	fate, err := s.fateOf(w, a.Thing)
	if err != nil {
		return nil, err
	}
	c.to.Thing = fate.to
	if g := s.regrids.of(fate.to.Level); g != nil && fate.isGone {
		c.drift = g
		c.to.Adrift = g.Map
	}
	if a.Component == "" {
		return c, nil
	}
	return c, s.followTable(w, a, fate, away, c)
}

// followTable completes the course of a component, or of its instances.
func (s *Succession) followTable(w *world.World, a Address, fate fate, away bool, c *Course) error {
	home := cmp.Or(fate.home, a.Level)
	m := move{renames: s.renames, w: w, from: home, level: w.Level(home)}
	level, id, err := m.table(world.TableID{Actor: a.Name, Component: a.Component, Mesh: a.Mesh})
	if err != nil {
		return err
	}
	c.to.Component = id.Component
	c.to.Mesh = id.Mesh
	if fate.isBrought || fate.isGone {
		return nil
	}
	// The design's instances keep its name, even where their actor's own record gets a number.
	c.to.Thing = actorThing(level, id.Actor)
	g := s.regrids.of(level)
	if g == nil {
		return nil
	}
	successor, fit := g.successor(w, c.to.Thing)
	c.to.Thing = successor
	earlier, err := s.designBefore(a.Level)
	table := new(world.Table)
	if designed := earlier.Actor(a.Name).Component(a.Component); designed != nil {
		table.Basis.Size = designed.Len()
	} else {
		table.InPlay = a.Added || a.At == nil && a.Mesh != ""
	}
	heir := grid.Address{Level: successor.Level, Actor: successor.Name, Component: id.Component}
	if !away && (fit != grid.ByPlace || !g.isUncut(heir, id.Mesh, table)) {
		c.loose = &looseTable{tableSite{level, id}, table, g, heir}
	}
	return err
}

func (s *Succession) designBefore(level string) (*design.Level, error) {
	before, err := s.Before()
	if err != nil {
		return nil, err
	}
	return before.Level(level)
}

// fateOf returns what becomes of an actor, an area or a trigger.
func (s *Succession) fateOf(w *world.World, thing grid.Thing) (fate, error) {
	to, err := s.asDesigned(w, thing)
	if err != nil {
		return fate{}, err
	}
	isDesigned := true
	if s.renames.concern(thing) {
		earlier, err := s.designBefore(thing.Level)
		if err != nil {
			return fate{}, err
		}
		isDesigned = designs(earlier, thing)
	}
	if isDesigned && !s.IsNumbered(to.Name) {
		return fate{to: to}, nil
	}
	fates, err := s.Fates()
	if err != nil {
		return fate{}, err
	}
	known, has := fates[thing]
	if has && known.to.Name != "" {
		return known, nil
	}
	later, err := w.Manifest.Level(to.Level)
	if has || isDesigned || designs(later, to) {
		return fate{to: to}, err
	}
	thing.Level = s.renames.level(thing.Level)
	return fate{to: thing, isGone: true}, err
}

// asDesigned returns what becomes of a thing if it is one of the design.
func (s *Succession) asDesigned(w *world.World, thing grid.Thing) (to grid.Thing, err error) {
	to = s.renames.thing(thing)
	if thing.Of != events.Renamed_actor {
		to, err = move{renames: s.renames, w: w, from: thing.Level}.designedTool(to)
	}
	if g := s.regrids.of(to.Level); g != nil {
		to, _ = g.successor(w, to)
	}
	return to, err
}

// concern reports whether it matters to the update that a thing is of the design.
func (r renames) concern(thing grid.Thing) bool {
	mayBeCarried := thing.Of != events.Renamed_actor && len(r.moves[thing.Level]) > 0
	return mayBeCarried || len(r.byName[renamed{thing.Of, thing.Name}]) > 0 || len(r.Regridded()) > 0
}

func designs(level *design.Level, thing grid.Thing) bool {
	switch thing.Of {
	case events.Renamed_area:
		return level.Area(thing.Name) != nil
	case events.Renamed_trigger:
		return level.Trigger(thing.Name) != nil
	default:
		return level.Actor(thing.Name) != nil
	}
}
