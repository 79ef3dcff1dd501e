package grid

import (
	"cmp"
	"math"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// Address names a component within a world.
type Address struct{ Level, Actor, Component string }

// unlikeness is 0 for the same names. The component's counts most, since a cell's foliage is often named after it.
func (a Address) unlikeness(o Address) int {
	n := 0
	for _, differs := range []bool{a.Component != o.Component, a.Actor != o.Actor, a.Level != o.Level} {
		n *= 2
		if differs {
			n++
		}
	}
	return n
}

// Component is a designed component, with its address.
type Component struct {
	Address
	Design *design.Component

	reach geom.Reach
	// order is its place among all the map's, by level and then as designed.
	order int
}

// meshComponents are those that show one mesh.
type meshComponents struct {
	first   *Component
	byLevel map[string][]*Component
	// byPlace leaves out the empty ones.
	byPlace *geom.BoundsTree[*Component]
}

func (g *Grid) indexComponents(rules *settings.Rules, levels []string) {
	g.components = map[string]*meshComponents{}
	bounded := map[string][]geom.Bounded[*Component]{}
	for order, c := range g.savingComponents(rules, levels) {
		c.order = order
		mesh := c.Design.Mesh
		if g.components[mesh] == nil {
			g.components[mesh] = &meshComponents{first: c, byLevel: map[string][]*Component{}}
		}
		byLevel := g.components[mesh].byLevel
		byLevel[c.Level] = append(byLevel[c.Level], c)
		if c.Design.Len() > 0 {
			reached := c.reach.Around(c.Design.Tree().Bounds())
			bounded[mesh] = append(bounded[mesh], geom.Bounded[*Component]{Bounds: reached, Item: c})
		}
	}
	for mesh, components := range g.components {
		components.byPlace = geom.NewBoundsTree(bounded[mesh])
	}
}

// savingComponents leaves out those that never save (S4). An HLOD has the same meshes in the same places.
func (g *Grid) savingComponents(rules *settings.Rules, levels []string) []*Component {
	var list []*Component
	for _, level := range levels {
		for _, actor := range g.levels[level].Actors {
			described := actor.Described
			if described.PlayerPawn || len(actor.Components) == 0 {
				continue
			}
			reach := rules.Instances(described.Name, described).Reach()
			for _, c := range actor.Components {
				if c.Kind <= events.ComponentKind_pcg {
					list = append(list, &Component{Address: Address{level, described.Name, c.Name}, Design: c, reach: reach})
				}
			}
		}
	}
	return list
}

// Seats counts the records that have been given to each design place. Several components may have a mesh in one place,
// and each should get only as many records as it has instances there.
type Seats map[seat]int

type seat struct {
	component *Component
	place     int
}

// offer is a component's claim to a record. The least wins.
type offer struct {
	seat
	// excess is by how many records the place would be overfull.
	excess     int
	distance   float64
	unlikeness int
}

func (o offer) beats(best offer) bool {
	if best.component == nil {
		return true
	}
	return cmp.Or(
		cmp.Compare(o.excess, best.excess),
		cmp.Compare(o.distance, best.distance),
		cmp.Compare(o.unlikeness, best.unlikeness),
		cmp.Compare(o.component.order, best.component.order),
	) < 0
}

// Holding returns the component that has an instance of a mesh at a place, or nil. was is where the record has been.
func (g *Grid) Holding(mesh string, at geom.Vec, was Address, seats Seats) *Component {
	components := g.components[mesh]
	if components == nil {
		return nil
	}
	var best offer
	for c := range components.byPlace.Overlapping(at.Bounds()) {
		place, found := c.Design.Tree().Nearest(at, c.reach)
		if !found {
			continue
		}
		o := offer{seat: seat{c, place}, unlikeness: was.unlikeness(c.Address)}
		o.distance, _ = c.reach.Between(at, c.Design.Place(place))
		_, size := c.Design.Stack(place)
		o.excess = max(seats[o.seat]+1-size, 0)
		if o.beats(best) {
			best = o
		}
	}
	if best.component != nil {
		seats[best.seat]++
	}
	return best.component
}

// Planting returns the component for an instance that play has added: one with its mesh in a level if that has any, and
// else the nearest in the map. It is nil if the map has none.
func (g *Grid) Planting(mesh, level string, at geom.Vec, was Address) *Component {
	components := g.components[mesh]
	if components == nil {
		return nil
	}
	var best offer
	for _, c := range components.byLevel[level] {
		o := offer{seat: seat{component: c}, unlikeness: was.unlikeness(c.Address)}
		if o.beats(best) {
			best = o
		}
	}
	if best.component != nil {
		return best.component
	}
	best = offer{seat: seat{component: components.first}, distance: math.Inf(1)}
	components.byPlace.Nearest(at, func(c *Component) float64 {
		o := offer{seat: seat{component: c}, distance: distanceSquared(c.Design.Tree(), at)}
		if o.beats(best) {
			best = o
		}
		return best.distance
	})
	return best.component
}
