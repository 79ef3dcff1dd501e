package areas

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Cover is the enabled areas that have a say in one level at one moment.
type Cover struct {
	layers cow.Map[world.Name, *layer]
	tree   *geom.BoundsTree[*layer]
	// lingering stands in for the areas that replaced names, which may have been off or removed.
	lingering *layer
	replaced  map[world.AreaID]world.LiveArea
}

func (c Cover) withLingering(areas []world.LiveArea) Cover {
	if len(areas) == 0 {
		return c
	}
	c.lingering = newLayer(areas, nil)
	c.replaced = map[world.AreaID]world.LiveArea{}
	for _, a := range areas {
		c.replaced[idOf(a)] = a
	}
	return c
}

func (c Cover) isReplaced(a *area) bool {
	_, replaced := c.replaced[idOf(a.LiveArea)]
	return replaced
}

// Unindexed returns a cover that serves only as the earlier one of [Cover.Released], and is cheap to keep.
func (c Cover) Unindexed() Cover { return Cover{layers: c.layers, replaced: c.replaced} }

// Subject is something that an area may have a say about.
type Subject struct {
	At geom.Vec
	// Instance is true for an instance of Actor, and false for the actor itself.
	Instance bool
	// Actor is nil if the design lacks it.
	Actor *events.Actor
	// Level is the actor's. Only another area can reset the actor that carries one (A4).
	Level string
	// area is set if the subject is itself an area of that level.
	area string
}

func (a *area) hasSay(s Subject) bool {
	switch {
	case s.Instance && !settings.On(a.Described.ResetInstances):
		return false
	case a.dependsOn(s) && a.Described.Resets != events.Resets_never:
		return false
	default:
		return a.region.Contains(s.At) && settings.Reaches(a.Described, s.Actor)
	}
}

// dependsOn reports whether a subject is the area itself, or the actor that carries it.
func (a *area) dependsOn(s Subject) bool {
	if s.area != "" {
		return a.Level == s.Level && a.Described.Name == s.area
	}
	return !s.Instance && s.Actor != nil && a.carriedBy(s.Level, s.Actor.Name)
}

// over lists the areas that have a say about a subject, in room. An iterator would allocate, for each instance of a reset.
func (c Cover) over(room []*area, s Subject) []*area {
	areas := room[:0]
	if c.tree == nil {
		return areas
	}
	for l := range c.tree.Overlapping(geom.Bounds{Min: s.At, Max: s.At}) {
		areas = l.appendOver(areas, s)
	}
	if c.lingering == nil {
		return areas
	}
	return c.lingering.appendOver(slices.DeleteFunc(areas, c.isReplaced), s)
}

// Holder returns an area that keeps an instance from regrowing, at any priority (G7).
func (c Cover) Holder(s Subject) (world.LiveArea, bool) {
	var room [4]*area
	for _, a := range c.over(room[:], s) {
		if a.holds() {
			return a.LiveArea, true
		}
	}
	return world.LiveArea{}, false
}

// Released yields the bounds of each area that held instances in an earlier cover and may not in this one.
func (c Cover) Released(earlier Cover) iter.Seq[geom.Bounds] {
	var released []geom.Bounds
	for change := range cow.Diff(earlier.layers, c.layers) {
		still := map[*events.Area]bool{}
		for _, a := range change.New.all() {
			still[a.Described] = true
		}
		for _, a := range change.Old.all() {
			if a.holds() && !still[a.Described] {
				released = append(released, a.region.Bounds())
			}
		}
	}
	if !maps.Equal(c.replaced, earlier.replaced) {
		for _, replaced := range []map[world.AreaID]world.LiveArea{c.replaced, earlier.replaced} {
			for _, a := range replaced {
				released = append(released, design.RegionOf(a.Described.Shapes).Bounds())
			}
		}
	}
	return slices.Values(released)
}

// all lists the areas by level and name.
func (c Cover) all() []*area {
	var areas []*area
	for _, l := range c.layers.All() {
		areas = append(areas, l.areas...)
	}
	if c.lingering == nil {
		return areas
	}
	areas = append(slices.DeleteFunc(areas, c.isReplaced), c.lingering.areas...)
	slices.SortFunc(areas, func(a, b *area) int { return idOf(a.LiveArea).Compare(idOf(b.LiveArea)) })
	return areas
}

// Deciding returns the area that decides for a subject, or the areas that tie, in the order of their names (A6).
func (c Cover) Deciding(s Subject) []world.LiveArea {
	var deciding []world.LiveArea
	for _, a := range c.deciding(nil, s) {
		deciding = append(deciding, a.LiveArea)
	}
	return deciding
}

func (c Cover) deciding(room []*area, s Subject) []*area {
	over := c.over(room, s)
	best := over[:0]
	for _, a := range over {
		switch {
		case len(best) == 0 || precedence(a.Described, best[0].Described) > 0:
			best = append(best[:0], a)
		case precedence(a.Described, best[0].Described) == 0:
			best = append(best, a)
		}
	}
	slices.SortFunc(best, func(a, b *area) int {
		return cmp.Or(strings.Compare(a.Described.Name, b.Described.Name), strings.Compare(a.Level, b.Level))
	})
	return best
}

// precedence is positive if a decides over b: by priority, then by resetting less.
func precedence(a, b *events.Area) int {
	// The schema numbers the choices from the one that resets most.
	order := cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Resets, b.Resets))
	if order == 0 && a.Resets == events.Resets_after_game_time {
		return cmp.Compare(a.ResetAfter, b.ResetAfter)
	}
	return order
}
