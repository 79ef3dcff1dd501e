package revert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/things"
)

// Source is a part of another world, and how far it is to move.
type Source struct {
	// World is frozen.
	World  *world.World
	Part   *events.Part
	Offset geom.Vec
	// Designs has those of both worlds.
	Designs *design.Library
}

// Copy says what it takes to give a world a part of another. What the world has of its own there
// is a conflict: a copy is no return to its past, so nobody has asked for that to go.
func Copy(now *world.World, source Source, force bool) (*planner.Preview, error) {
	c := copier{
		Source: source, from: things.In(source.World), now: things.In(now), moment: now.Thaw(),
		sites: map[things.ActorID]undo.Site{}, grids: map[string]*grid.Grid{}, designs: map[string]*movedDesign{},
	}
	c.moment.Saved = world.Saved{Clocks: now.Clocks}
	var err error
	if c.scope, err = newScope(source.Part, c.from); err != nil {
		return nil, err
	}
	if err := c.transplant(); err != nil {
		return nil, err
	}
	r := reverter{now: c.now, then: things.In(c.moment.Freeze()), scope: c.scope.movedBy(source.Offset, c.now)}
	hasGround := len(source.Part.Actors) == 0 && (r.scope.hasGround() || !c.isMoved())
	differences := r.differing(func(view *things.View, t *things.Thing) bool {
		return view == r.then || hasGround && r.scope.holds(view, t)
	})
	preview, err := planner.WithOutlook(force, func(force bool) (*planner.Preview, error) {
		p := planner.New(c.now, planner.Options{Force: force, IsRevert: true})
		for i := range differences {
			c.wish(p, &differences[i], force)
		}
		return p.Plan()
	})
	if err != nil {
		return nil, err
	}
	for _, hash := range slices.Sorted(maps.Keys(c.designs)) {
		preview.Designs = append(preview.Designs, c.designs[hash].described)
	}
	preview.PassOver(c.unmatched, "records of designed things have no such thing to go to here, and are not copied: "+
		"%d in all, such as %s", c.unmatched, strings.Join(c.examples, ", "))
	c.warnOfFarPlaces(preview, r.then, differences)
	warnOfPlayers(preview, source.Part, now, source.World)
	return preview, cmp.Or(c.from.Err(), r.then.Err())
}

// copier makes a part of one world a moment of another.
type copier struct {
	Source
	from, now *things.View
	scope     *scope
	// moment has the present's design, and only the records that are copied.
	moment *world.World
	// sites holds where each of the source's actors has gone. One that has no place here has no level.
	sites map[things.ActorID]undo.Site
	grids map[string]*grid.Grid
	// designs holds what the offset makes of those that spawned actors have brought, by their hashes.
	designs map[string]*movedDesign
	// origins counts the actors and instances that are new here, and unmatched the records that are passed over.
	origins   uint64
	unmatched int
	// examples names the first of those. Actors come first.
	examples []string
}

func (c *copier) passOver(thing *things.Thing) {
	const most = 10
	c.unmatched++
	if len(c.examples) < most {
		c.examples = append(c.examples, thing.Describe())
	}
}

func (c *copier) isMoved() bool { return c.Offset != geom.Vec{} }

func (c *copier) wish(p *planner.Planner, d *difference, force bool) {
	isOfDesign := !d.now.IsMade() && !d.now.IsPlacedTool() && d.now.Owner.Origin == 0
	switch {
	case !d.now.HasRecord():
	case c.isMoved() && isOfDesign && !d.then.HasRecord():
		return // The ground that the base moves to stays as it is.
	default:
		p.Conflict(planner.Conflict{Now: d.now, Target: d.then, Why: "this world has a record of its own there"})
		if !force {
			return
		}
	}
	p.Wish(planner.Wish{Target: d.then})
}
