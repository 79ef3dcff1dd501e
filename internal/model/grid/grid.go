// Package grid finds what a map's cells have at a place, whichever cell that is in. A regrid goes by it (U10 to U12).
//
// A regrid is folded again whenever its world is loaded, so every answer here, ties included, is part of the stored
// format. None depends on the shape of a tree or the order of a map.
package grid

import (
	"cmp"
	"math"
	"strings"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// Grid is one map of one build.
type Grid struct {
	// Map is also the name of its main level. All its other levels are cells.
	Map string

	levels map[string]*design.Level
	// first takes what has no better place.
	first string
	// ground holds the bounds of the cells that have some, and what is designed in the others.
	ground *geom.BoundsTree[ground]
	// components holds, by mesh, those that can save.
	components map[string]*meshComponents
}

// ground is a part of a level: a box, or else some places within one.
type ground struct {
	level  string
	bounds geom.Bounds
	places *geom.Tree
	// isGiven is set for the bounds that a design gives.
	isGiven bool
}

// New indexes a map's levels, which are in the order of their names. There is at least one.
func New(manifest *design.Manifest, rules *settings.Rules, mapName string, levels []string) (*Grid, error) {
	g := &Grid{Map: mapName, levels: map[string]*design.Level{}, first: levels[0]}
	var parts []geom.Bounded[ground]
	for _, name := range levels {
		level, err := manifest.Level(name)
		if err != nil {
			return nil, err
		}
		g.levels[name] = level
		if name == mapName {
			g.first = name
			continue
		}
		for _, part := range groundOf(name, level) {
			parts = append(parts, geom.Bounded[ground]{Bounds: part.bounds, Item: part})
		}
	}
	g.ground = geom.NewBoundsTree(parts)
	g.indexComponents(rules, levels)
	return g, nil
}

func groundOf(name string, level *design.Level) []ground {
	if given := level.Bounds; given != nil {
		return []ground{{level: name, bounds: geom.Bounds{Min: geom.At(given.Min), Max: geom.At(given.Max)}, isGiven: true}}
	}
	var parts []ground
	for _, actor := range level.Actors {
		before := len(parts)
		for _, component := range actor.Components {
			if component.Len() > 0 {
				parts = append(parts, ground{level: name, bounds: component.Tree().Bounds(), places: component.Tree()})
			}
		}
		// The pivot of an actor with instances says little: foliage often has it at the world's origin.
		if len(parts) == before && len(actor.Described.At) > 0 {
			parts = append(parts, ground{level: name, bounds: geom.At(actor.Described.At).Bounds()})
		}
	}
	return parts
}

// Extent returns the bounds of a level's ground, and whether it has any. A nil level has none.
func Extent(level *design.Level) (geom.Bounds, bool) {
	if level == nil {
		return geom.Bounds{}, false
	}
	parts := groundOf("", level)
	if len(parts) == 0 {
		return geom.Bounds{}, false
	}
	all := geom.Nowhere()
	for _, part := range parts {
		all = all.Union(part.bounds)
	}
	return all, true
}

// Level returns the design of one of the map's levels, or nil.
func (g *Grid) Level(name string) *design.Level { return g.levels[name] }

// Covering returns the cell that a place belongs to, or the main level if no cell has any ground.
func (g *Grid) Covering(at geom.Vec) string {
	best := claim{level: g.first, distance: math.Inf(1)}
	g.ground.Nearest(at, func(part ground) float64 {
		other := part.claim(at)
		if other.compare(best) < 0 {
			best = other
		}
		return best.distance
	})
	return best.level
}

// claim is what speaks for a level as the one that covers a place. The least wins.
type claim struct {
	// distance is squared, and 0 inside the level's bounds.
	distance float64
	// area lets a fine grid's cell win over the coarse one around it.
	area float64
	// farFaces counts the greatest faces that the place lies on. It belongs to the next cell, as it does in an engine.
	farFaces int
	level    string
}

func (c claim) compare(o claim) int {
	return cmp.Or(
		cmp.Compare(c.distance, o.distance),
		cmp.Compare(c.area, o.area),
		cmp.Compare(c.farFaces, o.farFaces),
		strings.Compare(c.level, o.level),
	)
}

func (part ground) claim(at geom.Vec) claim {
	c := claim{level: part.level, distance: part.bounds.DistanceSquared(at), area: math.MaxFloat64}
	if part.places != nil {
		c.distance = distanceSquared(part.places, at)
	}
	if !part.isGiven {
		return c
	}
	low, high := part.bounds.Min, part.bounds.Max
	c.area = (high[0] - low[0]) * (high[1] - low[1])
	for axis := range 2 {
		if at[axis] == high[axis] {
			c.farFaces++
		}
	}
	return c
}

// distanceSquared is that to the nearest of some places, and infinite if there are none.
func distanceSquared(places *geom.Tree, at geom.Vec) float64 {
	nearest, found := places.Nearest(at, geom.Anywhere)
	if !found {
		return math.Inf(1)
	}
	return places.Places()[nearest].DistanceSquared(at)
}
