package areas

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Cover is the enabled areas that have a say in one level at one moment.
type Cover struct {
	layers []*layer
}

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

func (c Cover) over(s Subject) iter.Seq[*area] {
	return func(yield func(*area) bool) {
		for _, l := range c.layers {
			for a := range l.tree.Overlapping(geom.Bounds{Min: s.At, Max: s.At}) {
				if a.hasSay(s) && !yield(a) {
					return
				}
			}
		}
	}
}

// Holder returns an area that keeps an instance from regrowing, at any priority (G7).
func (c Cover) Holder(s Subject) (world.LiveArea, bool) {
	for a := range c.over(s) {
		if a.holds() {
			return a.LiveArea, true
		}
	}
	return world.LiveArea{}, false
}

// Released yields the bounds of each area that held instances in an earlier cover and doesn't in this one.
func (c Cover) Released(earlier Cover) iter.Seq[geom.Bounds] {
	return func(yield func(geom.Bounds) bool) {
		if slices.Equal(c.layers, earlier.layers) {
			return
		}
		still := map[*events.Area]bool{}
		for a := range c.notIn(earlier) {
			still[a.Described] = true
		}
		for a := range earlier.notIn(c) {
			if a.holds() && !still[a.Described] && !yield(a.region.Bounds()) {
				return
			}
		}
	}
}

// notIn yields the areas of the layers that other lacks.
func (c Cover) notIn(other Cover) iter.Seq[*area] {
	return func(yield func(*area) bool) {
		for _, l := range c.layers {
			if slices.Contains(other.layers, l) {
				continue
			}
			for _, a := range l.areas {
				if !yield(a) {
					return
				}
			}
		}
	}
}

// Deciding returns the area that decides for a subject, or the areas that tie, in the order of their names (A6).
func (c Cover) Deciding(s Subject) []world.LiveArea {
	var deciding []world.LiveArea
	for _, a := range c.deciding(nil, s) {
		deciding = append(deciding, a.LiveArea)
	}
	return deciding
}

func (c Cover) deciding(best []*area, s Subject) []*area {
	best = best[:0]
	for a := range c.over(s) {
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
