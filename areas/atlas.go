// Package areas knows which reset area decides for a place, and what a level's
// build resets (A1 to A15).
//
// The package serves Coppice's own programs; its parameters are internal types.
package areas

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Atlas indexes one world's areas by place. It is only a cache: it takes any
// frozen state of that world, and redoes what has changed. Its zero value is
// ready, and it is not safe for concurrent use.
type Atlas struct {
	layers map[string]*layer
	// shared holds, for each map, the layers that reach all of its levels in state.
	state  *world.World
	shared map[string][]*layer
}

// layer is the enabled areas that belong to one level.
type layer struct {
	design design.Hash
	state  cow.Map[world.Name, *world.Area]

	areas []*area
	tree  *geom.BoundsTree[*area]
}

type area struct {
	world.LiveArea
	region design.Region
}

// holds reports whether the area stops regrowth (G7).
func (a *area) holds() bool {
	return a.Described.Resets == events.Resets_never && settings.On(a.Described.ResetInstances)
}

func (a *area) carriedBy(level, actor string) bool {
	return a.Level == level && a.Described.Actor == actor
}

// Over returns the areas that have a say in a level of a frozen world: its own,
// those of its map's main level, and those of the map's other parts that are loaded (A10, A11).
func (a *Atlas) Over(w *world.World, level string) (Cover, error) {
	mapName, err := w.Manifest.MapOf(level)
	if err != nil {
		return Cover{}, err
	}
	if a.state != w {
		a.state, a.shared = w, map[string][]*layer{}
	}
	shared, known := a.shared[mapName]
	if !known {
		hosts, err := w.OccupiedParts(mapName)
		if err == nil {
			shared, err = a.withLayers(nil, w, append(hosts, mapName)...)
		}
		if err != nil {
			return Cover{}, err
		}
		a.shared[mapName] = shared
	}
	layers, err := a.withLayers(slices.Clip(shared), w, level)
	return Cover{layers}, err
}

func (a *Atlas) withLayers(layers []*layer, w *world.World, levels ...string) ([]*layer, error) {
	for _, level := range levels {
		l, err := a.layer(w, level)
		if err != nil {
			return nil, err
		}
		if len(l.areas) > 0 && !slices.Contains(layers, l) {
			layers = append(layers, l)
		}
	}
	return layers, nil
}

func (a *Atlas) layer(w *world.World, level string) (*layer, error) {
	old := a.layers[level]
	l := layer{design: w.Manifest.DesignHash(level), state: w.Level(level).Areas}
	if old != nil && old.design == l.design && old.state.Same(l.state) {
		return old, nil
	}
	live, err := w.AreasOf(level)
	if err != nil {
		return nil, err
	}
	regions := map[*events.Area]design.Region{}
	if old != nil {
		for _, known := range old.areas {
			regions[known.Described] = known.region
		}
	}
	var bounded []geom.Bounded[*area]
	for _, each := range live {
		if !each.IsOn() || len(each.Described.Shapes) == 0 {
			continue
		}
		enabled := &area{each, regions[each.Described]}
		if enabled.region == nil {
			enabled.region = design.RegionOf(each.Described.Shapes)
		}
		l.areas, bounded = append(l.areas, enabled), append(bounded, geom.Bounded[*area]{Bounds: enabled.region.Bounds(), Item: enabled})
	}
	l.tree = geom.NewBoundsTree(bounded)
	if a.layers == nil {
		a.layers = map[string]*layer{}
	}
	a.layers[level] = new(l)
	return a.layers[level], nil
}
