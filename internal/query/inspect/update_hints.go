package inspect

import (
	"maps"
	"math"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
)

// HeightHint says that records are orphaned only because the ground has moved.
type HeightHint struct {
	Records int `json:"records"`
	// Tolerance is the least height_tolerance that would match them all.
	Tolerance float64 `json:"height_tolerance"`
}

// heightHint looks for an instance straight above or below each orphan. It returns nil if there is none.
func (p *preview) heightHint(o *outcome) (*HeightHint, error) {
	var hint HeightHint
	for _, c := range o.components {
		if !p.concerns(c) || c.Astray() == 0 {
			continue
		}
		binding, err := o.after.Bind(c.Level, c.Actor, c.Component)
		if err != nil {
			return nil, err
		}
		if binding.Design == nil || binding.Design.Mesh != c.Mesh {
			continue
		}
		column := geom.Reach{Distance: c.reach.Distance, Height: events.MaxCoordinate}
		for key := range o.after.Level(c.Level).Tables.At(c.id()).Records(world.Unmatched).All() {
			_, isNear := binding.Design.Find(key.At, 0, nil, c.reach)
			above, isAbove := binding.Design.Find(key.At, 0, nil, column)
			if isAbove && !isNear {
				hint.Records++
				hint.Tolerance = max(hint.Tolerance, math.Ceil(math.Abs(above.At[2]-key.At[2])))
			}
		}
	}
	if hint.Records == 0 {
		return nil, nil
	}
	return &hint, nil
}

// tryRegrid returns what a regrid of the update's maps would leave, or nil if the update is one, or has no cells.
func (p *preview) tryRegrid() (*outcome, error) {
	if len(p.regridded()) > 0 || !p.WholeBuild {
		return nil, nil
	}
	byMap, err := p.listed.LevelsByMap()
	if err != nil {
		return nil, err
	}
	var regrids []*events.Rename
	for _, name := range slices.Sorted(maps.Keys(byMap)) {
		if !slices.Equal(byMap[name], []string{name}) {
			regrids = append(regrids, &events.Rename{Of: events.Renamed_grid, From: name})
		}
	}
	if len(regrids) == 0 {
		return nil, nil
	}
	return p.try(regrids)
}
