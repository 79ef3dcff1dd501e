package revert

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/things"
)

func (c *copier) moved(at []float64) []float64 {
	if len(at) == 0 {
		return nil
	}
	moved := []float64{at[0] + c.Offset[0], at[1] + c.Offset[1], at[2] + c.Offset[2]}
	if max(slices.Max(moved), -slices.Min(moved)) > events.MaxCoordinate {
		c.from.Check(events.Errorf(events.Invalid, "offset: it takes %v beyond ±%g; give a smaller one",
			at, events.MaxCoordinate))
	}
	return moved
}

// levelFor returns the cell that covers a place after the offset. What is in a map's main level stays there (U12).
func (c *copier) levelFor(level string, at *geom.Vec) string {
	if !c.isMoved() || at == nil || mapOf(c.now, level) == level {
		return level
	}
	return c.gridOf(level).Covering(*at)
}

// farOutside is how many centimetres a place may be from all of a map's levels, before its offset looks like a mistake.
const farOutside = 10_000

// warnOfFarPlaces warns of what an offset takes far from every level. It is kept in the nearest, where nobody may find it.
func (c *copier) warnOfFarPlaces(preview *planner.Preview, moment *things.View, differences []difference) {
	if !c.isMoved() {
		return
	}
	extents := map[string]*geom.Bounds{}
	var far int
	var example string
	for i := range differences {
		thing := &differences[i].then
		places := moment.Places(thing)
		if !thing.HasRecord() || len(places) == 0 {
			continue
		}
		distance := c.distanceToMap(thing.Level, places[0], extents)
		if distance <= farOutside {
			continue
		}
		if far == 0 {
			example = fmt.Sprintf("%s is %.0f m away", thing.Describe(), distance/100)
		}
		far++
	}
	preview.PassOver(far, "the offset takes things far outside every level of their map: %d in all, and %s; "+
		"check the offset, which is in centimetres", far, example)
}

// distanceToMap is that from a place to the nearest cell of a level's map or to its main level, and 0 if neither has
// any ground. extents holds the ground of the levels that were asked about, or nil for none.
func (c *copier) distanceToMap(level string, at geom.Vec, extents map[string]*geom.Bounds) float64 {
	g := c.gridOf(level)
	if g == nil {
		return 0
	}
	var distances []float64
	for _, name := range []string{g.Covering(at), g.Map} {
		if _, isKnown := extents[name]; !isKnown {
			extents[name] = nil
			if bounds, has := grid.Extent(g.Level(name)); has {
				extents[name] = &bounds
			}
		}
		if bounds := extents[name]; bounds != nil {
			distances = append(distances, math.Sqrt(bounds.DistanceSquared(at)))
		}
	}
	if len(distances) == 0 {
		return 0
	}
	return slices.Min(distances)
}

// gridOf returns that of a level's map, or nil if the level has no design.
func (c *copier) gridOf(level string) *grid.Grid {
	w := c.now.World
	name := mapOf(c.now, level)
	if g, known := c.grids[name]; known || !w.Manifest.Has(level) {
		return g
	}
	levels, err := w.Manifest.LevelsByMap()
	if err == nil {
		c.grids[name], err = grid.New(w.Manifest, w.Rules, name, levels[name])
	}
	c.from.Check(err)
	return c.grids[name]
}

// movedDesign is a spawned actor's own, with the offset added to the places of its instances.
type movedDesign struct {
	described *events.Design
	level     *design.Level
	hash      design.Hash
}

// moveDesign gives a spawned actor's record, which is the caller's own, such a design.
func (c *copier) moveDesign(record *world.Actor) {
	if record.State.Design == "" || !c.isMoved() {
		return
	}
	moved := c.designs[record.State.Design]
	if moved == nil {
		described, err := c.Designs.Described(design.ParseHash(record.State.Design))
		if err != nil {
			c.from.Check(err)
			return
		}
		for _, component := range described.Actors[0].Components {
			for _, instance := range component.Instances {
				instance.At = c.moved(instance.At)
			}
		}
		moved = &movedDesign{described: described}
		moved.hash, _, err = design.Encode(described)
		c.from.Check(err)
		moved.level = design.NewLevel(moved.hash, proto.CloneOf(described))
		c.designs[record.State.Design] = moved
	}
	record.State.Design = moved.hash.String()
	record.Design = moved.level.Actors[0].SpawnedAs(record.State)
}

// movedBy returns the part as it lies in another world, after an offset. That may take it to any cell of its maps.
func (s *scope) movedBy(offset geom.Vec, there *things.View) *scope {
	moved := *s
	moved.offset = offset
	if s.levels == nil || offset == (geom.Vec{}) {
		return &moved
	}
	inMap := map[string]bool{}
	for level, isIn := range s.levels {
		inMap[mapOf(there, level)] = inMap[mapOf(there, level)] || isIn
	}
	moved.levels = map[string]bool{}
	for _, level := range levelsOf([]*things.View{there}) {
		moved.levels[level] = inMap[mapOf(there, level)]
	}
	return &moved
}
