package areas

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// layer is some enabled areas, indexed by place: those of one level, or those that linger in one.
type layer struct {
	// state is the records that a level's layer was made from.
	state cow.Map[world.Name, *world.Area]

	areas  []*area
	tree   *geom.BoundsTree[*area]
	bounds geom.Bounds
}

// newLayer takes over the regions that an older layer, which may be nil, has worked out.
func newLayer(live []world.LiveArea, old *layer) *layer {
	regions := map[*events.Area]design.Region{}
	for _, known := range old.all() {
		regions[known.Described] = known.region
	}
	l := &layer{bounds: geom.Nowhere()}
	var bounded []geom.Bounded[*area]
	for _, each := range live {
		if !each.IsOn() || each.Removed || len(each.Described.Shapes) == 0 {
			continue
		}
		enabled := &area{each, regions[each.Described]}
		if enabled.region == nil {
			enabled.region = design.RegionOf(each.Described.Shapes)
		}
		bounds := enabled.region.Bounds()
		l.areas = append(l.areas, enabled)
		l.bounds = l.bounds.Union(bounds)
		bounded = append(bounded, geom.Bounded[*area]{Bounds: bounds, Item: enabled})
	}
	l.tree = geom.NewBoundsTree(bounded)
	return l
}

func (l *layer) all() []*area {
	if l == nil {
		return nil
	}
	return l.areas
}

// appendOver appends the layer's areas that have a say about a subject.
func (l *layer) appendOver(areas []*area, s Subject) []*area {
	for a := range l.tree.Overlapping(geom.Bounds{Min: s.At, Max: s.At}) {
		if a.hasSay(s) {
			areas = append(areas, a)
		}
	}
	return areas
}

type area struct {
	world.LiveArea
	region design.Region
}

func idOf(a world.LiveArea) world.AreaID { return world.AreaID{Level: a.Level, Name: a.Described.Name} }

// holds reports whether the area stops regrowth (G7).
func (a *area) holds() bool {
	return a.Described.Resets == events.Resets_never && settings.On(a.Described.ResetInstances)
}

func (a *area) carriedBy(level, actor string) bool {
	return a.Level == level && a.Described.Actor == actor
}
