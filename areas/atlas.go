// Package areas knows which reset area decides for a place, and what a level's
// build resets (A1 to A15).
//
// The package serves Coppice's own programs; its parameters are internal types.
package areas

import (
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Atlas indexes one world's areas by place. It is only a cache: it takes any
// frozen state of that world, and redoes what has changed. Its zero value is
// ready, and it is not safe for concurrent use.
type Atlas struct {
	// The charts have been told of every change up to these.
	manifest design.Hash
	levels   cow.Map[world.Name, *world.Level]

	charts  map[string]*chart
	extents map[string]extent
}

// chart is the areas of one map, as a layer for each level that has any.
type chart struct {
	layers cow.Map[world.Name, *layer]
	tree   *geom.BoundsTree[*layer]
	// stale holds the levels whose layers may have changed.
	stale map[string]bool
}

// Over returns the areas that have a say in a level of a frozen world: those of all
// the levels of its map, loaded or not, and those that linger for its next build (A11).
func (a *Atlas) Over(w *world.World, level string) (Cover, error) {
	cover, err := a.overMapOf(w, level)
	if err != nil {
		return Cover{}, err
	}
	lingering, err := w.LingeringIn(level)
	return cover.withLingering(lingering), err
}

func (a *Atlas) overMapOf(w *world.World, level string) (Cover, error) {
	if err := a.catchUp(w); err != nil {
		return Cover{}, err
	}
	mapName, err := w.Manifest.MapOf(level)
	if err != nil {
		return Cover{}, err
	}
	c := a.chartOf(mapName)
	if c.tree == nil {
		designed, err := w.Manifest.LevelsWithAreas(mapName)
		if err != nil {
			return Cover{}, err
		}
		for _, host := range designed {
			c.stale[host] = true
		}
	}
	c.stale[mapName] = true // Its design may give the main level itself another map.
	err = c.refresh(w)
	return Cover{layers: c.layers, tree: c.tree}, err
}

// catchUp tells the charts which levels' areas have changed. It costs by the levels that were written.
func (a *Atlas) catchUp(w *world.World) error {
	if a.charts == nil || a.manifest != w.Manifest.Hash() {
		*a = Atlas{manifest: w.Manifest.Hash(), charts: map[string]*chart{}, extents: map[string]extent{}}
	}
	for change := range cow.Diff(a.levels, w.Levels) {
		if areasOf(change.Old).Same(areasOf(change.New)) {
			continue
		}
		mapName, err := w.Manifest.MapOf(string(change.Key))
		if err != nil {
			return err
		}
		a.chartOf(mapName).stale[string(change.Key)] = true
	}
	a.levels = w.Levels
	return nil
}

func areasOf(level *world.Level) cow.Map[world.Name, *world.Area] {
	if level == nil {
		return cow.Map[world.Name, *world.Area]{}
	}
	return level.Areas
}

func (a *Atlas) chartOf(mapName string) *chart {
	if a.charts[mapName] == nil {
		a.charts[mapName] = &chart{stale: map[string]bool{}}
	}
	return a.charts[mapName]
}

// refresh makes the stale layers anew. Covers that were given out keep the old ones.
func (c *chart) refresh(w *world.World) error {
	owner := cow.NewOwner()
	layers := c.layers
	for level := range c.stale {
		old := layers.At(world.Name(level))
		if old != nil && old.state.Same(w.Level(level).Areas) {
			continue
		}
		live, err := w.AreasOf(level)
		if err != nil {
			return err
		}
		l := newLayer(live, old)
		l.state = w.Level(level).Areas
		cow.Set(&layers, owner, world.Name(level), l)
	}
	clear(c.stale)
	if layers.Same(c.layers) {
		return nil
	}
	var bounded []geom.Bounded[*layer]
	for _, l := range layers.All() {
		if len(l.areas) > 0 {
			bounded = append(bounded, geom.Bounded[*layer]{Bounds: l.bounds, Item: l})
		}
	}
	c.layers = layers
	c.tree = geom.NewBoundsTree(bounded)
	return nil
}
