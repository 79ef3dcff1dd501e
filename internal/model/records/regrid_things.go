package records

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// regridPlan decides where a world's records go.
type regridPlan struct {
	w   *world.World
	all regrids
	// decided holds where each thing goes that has been asked about, and fits how sure that is of a designed one.
	decided map[grid.Thing]decided
	fits    map[grid.Thing]grid.Fit
	// flows are in the order in which they were found, and flowed has the same.
	flows  []flow
	flowed map[flow]bool
}

func newRegridPlan(w *world.World, all regrids) *regridPlan {
	return &regridPlan{
		w: w, all: all, decided: map[grid.Thing]decided{}, fits: map[grid.Thing]grid.Fit{}, flowed: map[flow]bool{},
	}
}

func (p *regridPlan) noteFlow(from, to string) {
	f := flow{from, to}
	if from != to && !p.flowed[f] {
		p.flowed[f] = true
		p.flows = append(p.flows, f)
	}
}

func (p *regridPlan) decide(thing grid.Thing, level, name string) {
	p.decided[thing] = decided{level: level, name: name, tablesName: name}
	p.noteFlow(thing.Level, level)
}

// placeThings decides for every actor, area and trigger that has a record in a level of the maps.
func (p *regridPlan) placeThings() error {
	for _, key := range p.w.Levels.Keys() {
		level := string(key)
		g := p.all.of(level)
		if g == nil {
			continue
		}
		if err := p.detachFromLost(g, level); err != nil {
			return err
		}
		for name := range p.w.Level(level).Actors.All() {
			p.placeActor(g, level, string(name))
		}
		for name, area := range p.w.Level(level).Areas.All() {
			p.placeTool(g, grid.Thing{Of: events.Renamed_area, Level: level, Name: string(name)}, area.Placed, area.Placed != nil)
		}
		for name, trigger := range p.w.Level(level).Triggers.All() {
			thing := grid.Thing{Of: events.Renamed_trigger, Level: level, Name: string(name)}
			p.placeTool(g, thing, trigger.Placed, trigger.Placed != nil)
		}
	}
	return nil
}

// detachFromLost lets what hangs on a placed actor without a successor go by its own place.
func (p *regridPlan) detachFromLost(g *regrid, level string) error {
	for _, a := range p.w.Level(level).Attachments() {
		if p.w.Level(level).Actor(a.Owner).IsUndesigned() || p.follow(g, actorThing(level, a.Owner)) != grid.Lost {
			continue
		}
		if err := p.w.Detach(level, a); err != nil {
			return err
		}
	}
	return nil
}

// follow decides for a thing of the design. One without a successor stays where it is.
func (p *regridPlan) follow(g *regrid, thing grid.Thing) grid.Fit {
	fit, known := p.fits[thing]
	if known {
		return fit
	}
	successor, fit := g.successor(p.w, thing)
	p.fits[thing] = fit
	p.decide(thing, successor.Level, successor.Name)
	return fit
}

func (g *regrid) successor(w *world.World, thing grid.Thing) (grid.Thing, grid.Fit) {
	var described *events.Actor
	if actor := g.earlier[thing.Level].Actor(thing.Name); actor != nil && thing.Of == events.Renamed_actor {
		described = actor.Described
	}
	return g.succession.Of(thing, w.Rules.Instances(thing.Name, described).Reach())
}

// placeActor returns the level that an actor goes to. One that play has brought goes with its parent, or by its place.
func (p *regridPlan) placeActor(g *regrid, level, name string) string {
	thing := actorThing(level, name)
	record := p.w.Level(level).Actor(name)
	if !record.IsUndesigned() {
		p.follow(g, thing)
	}
	if known, has := p.decided[thing]; has {
		return known.level
	}
	p.decide(thing, level, name) // This ends a loop of parents.
	to := g.home(level, grid.PlaceOf(record.State.At))
	if parent := record.State.GetParent(); parent != "" {
		to = p.placeActor(g, level, parent)
	}
	p.decide(thing, to, name) // A visitor gets its name from its home, as namesakes are parted.
	return to
}

// home returns the level for something that play has made in a level. at is nil if it has no place.
func (g *regrid) home(level string, at *geom.Vec) string {
	remains := g.Level(level) != nil
	switch {
	case remains && (at == nil || level == g.Map && g.hadCells):
		return level
	case at == nil:
		extent, _ := grid.Extent(g.earlier[level]) // Without any, the origin is as good as another place.
		return g.Covering(extent.Middle())
	default:
		return g.Covering(*at)
	}
}

// placeTool leaves one that an actor carries to go with that. One that play has put in a designed one's place follows that.
func (p *regridPlan) placeTool(g *regrid, thing grid.Thing, tool grid.Tool, placed bool) {
	_, replaces := g.succession.Before.Get(thing)
	switch {
	case tool.GetActor() != "":
		p.placeActor(g, thing.Level, tool.GetActor())
	case !placed:
		p.follow(g, thing)
	case !replaces || p.follow(g, thing) == grid.Lost:
		p.decide(thing, g.home(thing.Level, grid.MiddleOf(tool)), thing.Name)
	}
}

// judge keeps a record from the name of a designed thing that it is not of.
func (p *regridPlan) judge(c claim) (verdict, error) {
	g := p.all.of(c.from.Level)
	if g == nil {
		return unknown, nil
	}
	_, isDesigned := g.succession.After.Get(c.to)
	_, wasDesigned := g.succession.Before.Get(c.from)
	fit, followed := p.fits[c.from]
	switch {
	case fit == grid.ByPlace:
		return ownName, nil
	case !isDesigned || fit == grid.ByName:
		return unknown, nil
	case followed:
		return othersName, nil
	case wasDesigned || c.to == c.from: // It stood in for a designed namesake already.
		return unknown, nil
	default:
		return othersName, nil
	}
}
