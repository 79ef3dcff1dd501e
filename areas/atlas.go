// Package areas knows which reset area decides for a place, and what a level's
// build resets (A1 to A14).
//
// The package serves Coppice's own programs; its parameters are internal types.
package areas

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/cow"
	"github.com/coppice/coppice/internal/design"
	"github.com/coppice/coppice/internal/geom"
	"github.com/coppice/coppice/internal/settings"
	"github.com/coppice/coppice/internal/shapes"
	"github.com/coppice/coppice/internal/world"
)

// Atlas indexes one world's areas by place. It is only a cache: it takes any
// frozen state of that world, and redoes what has changed. Its zero value is
// ready, and it is not safe for concurrent use.
type Atlas struct {
	layers map[string]*layer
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
	region shapes.Union
}

// holds reports whether the area stops regrowth (G7).
func (a *area) holds() bool {
	return a.Described.Resets == events.Resets_never && settings.On(a.Described.ResetInstances)
}

// Over returns the areas that have a say in a level.
func (a *Atlas) Over(w *world.World, level string) (Cover, error) {
	own, err := a.layer(w, level)
	if err != nil || len(own.areas) == 0 {
		return Cover{}, err
	}
	return Cover{layers: []*layer{own}}, nil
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
	regions := map[*events.Area]shapes.Union{}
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
			enabled.region = shapes.Of(each.Described.Shapes)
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
