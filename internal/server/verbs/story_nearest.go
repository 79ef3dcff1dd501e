package verbs

import (
	"cmp"
	"math"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// nearest is the best so far of the instances that an address leaves open.
type nearest struct {
	asked records.Address
	best  *records.Address
	// reach shrinks to the distance of the best.
	reach float64
}

func (n *nearest) offer(actor, component string, place geom.Vec, added bool) {
	a := n.asked
	isWanted := cmp.Or(a.Name, actor) == actor && cmp.Or(a.Component, component) == component && (added || !a.Added)
	distance := math.Sqrt(place.DistanceSquared(*a.At))
	if isWanted && (distance < n.reach || distance == n.reach && n.best == nil) {
		a.Name = actor
		a.Component = component
		a.At = &place
		a.Added = added
		n.best = &a
		n.reach = distance
	}
}

func (n *nearest) offerDesign(name string, actor *design.Actor) {
	if actor == nil {
		return
	}
	for _, component := range actor.Components {
		if place, ok := component.Tree().Nearest(*n.asked.At, geom.Reach{Distance: n.reach}); ok {
			n.offer(name, component.Name, component.Place(place), false)
		}
	}
}

// nearestInstance looks among those that the level has, and failing that among those that it once had.
func (s *storyteller) nearestInstance(asked records.Address, reach float64) (records.Address, error) {
	n := nearest{asked: asked, reach: reach}
	level := s.World.Level(asked.Level)
	designed, err := s.World.Manifest.Level(asked.Level)
	if err != nil {
		return asked, err
	}
	if designed != nil {
		for _, actor := range designed.Actors {
			n.offerDesign(actor.Described.Name, actor)
		}
	}
	for name, record := range level.Actors.All() {
		if record.IsUndesigned() {
			actor, err := s.World.ActorWith(asked.Level, string(name), record)
			if err != nil {
				return asked, err
			}
			n.offerDesign(actor.Name, actor.Design)
		}
	}
	around := geom.Around(*asked.At, geom.Vec{n.reach, n.reach, n.reach})
	for id, table := range level.Tables.All() {
		for _, list := range []world.List{world.Added, world.Unmatched} {
			for key := range world.Within(table.Records(list), around) {
				n.offer(id.Actor, id.Component, key.At, list == world.Added)
			}
		}
	}
	if n.best != nil {
		return s.withItsActor(*n.best)
	}
	past, found, err := s.NearestPast(asked, reach)
	if !found && err == nil {
		err = events.Errorf(events.NotFound,
			"%s has no instance within %s cm of %s; look farther, or name its actor and component",
			asked.Level, describeNumber(reach), describePlace(*asked.At))
	}
	if err != nil {
		return asked, err
	}
	return s.withItsActor(past)
}
