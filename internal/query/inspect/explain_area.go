package inspect

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// AreaName names an area within a world.
type AreaName struct {
	Level string `json:"level"`
	Name  string `json:"name"`
}

func areaName(a world.LiveArea) AreaName { return AreaName{a.Level, a.Described.Name} }

// Area is an area as it is now.
type Area struct {
	AreaName
	Described Message[*events.Area] `json:"area"`
	Placed    bool                  `json:"placed_in_play"`
	Enabled   bool                  `json:"enabled"`
	Marked    bool                  `json:"marked"`
}

func summarize(a world.LiveArea) Area {
	return Area{areaName(a), Message[*events.Area]{a.Described}, a.Placed != nil, a.IsOn(), a.Mark != 0}
}

// Overlaps is an area and those whose shapes' bounds overlap its shapes' (A14).
type Overlaps struct {
	Area
	Others []Overlap `json:"overlaps"`
}

// Overlap is one of those.
type Overlap struct {
	Area
	// Decides is the one of the two that decides where both have a say, both
	// if they tie, or neither if both are off.
	Decides []AreaName `json:"decides"`
	Why     string     `json:"why"`
}

// Area explains one of the level's areas.
func (l *Level) Area(name string) (*Overlaps, error) {
	all, err := l.world.AreasOfMap(l.name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(a world.LiveArea) bool { return areaName(a) == AreaName{l.name, name} })
	if i < 0 {
		var known []string
		for _, a := range all {
			if a.Level == l.name {
				known = append(known, a.Described.Name)
			}
		}
		return nil, notFound("area", name, known)
	}
	area, region := all[i], design.RegionOf(all[i].Described.Shapes)
	out := &Overlaps{summarize(area), []Overlap{}}
	for _, other := range slices.Delete(all, i, i+1) {
		if !mayOverlap(region, design.RegionOf(other.Described.Shapes)) {
			continue
		}
		decides, err := contest(area, other)
		if err != nil {
			return nil, err
		}
		out.Others = append(out.Others, Overlap{summarize(other), decides, whyDecides(area, other, len(decides))})
	}
	return out, nil
}

func mayOverlap(a, b design.Region) bool {
	return slices.ContainsFunc(a, func(one geom.Solid) bool {
		return slices.ContainsFunc(b, func(other geom.Solid) bool { return one.Bounds().Overlaps(other.Bounds()) })
	})
}

// contest puts two areas on one spot of an empty world, so that A6 is read by the code that resets.
func contest(a, b world.LiveArea) ([]AreaName, error) {
	const level = "contest"
	var spot geom.Vec
	rivals := map[string]world.LiveArea{"a": a, "b": b}
	w := world.New()
	for name, rival := range rivals {
		d := rival.Described
		w.SetArea(level, name, world.Area{Placed: &events.Area{
			Name: name, Resets: d.Resets, ResetAfter: d.ResetAfter, Priority: d.Priority, Enabled: new(rival.IsOn()),
			Shapes: []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: spot.Slice(), Radius: 1}}}},
		}})
	}
	cover, err := new(areas.Atlas).Over(w.Freeze(), level)
	decides := []AreaName{}
	for _, winner := range cover.Deciding(areas.Subject{At: spot, Instance: true}) {
		decides = append(decides, areaName(rivals[winner.Described.Name]))
	}
	return decides, err
}

func whyDecides(a, b world.LiveArea, winners int) string {
	switch {
	case winners == 0:
		return "both are off"
	case winners == 2:
		return "they tie, and reset only when both would"
	case !a.IsOn() || !b.IsOn():
		return "the other is off"
	case a.Described.Priority != b.Described.Priority:
		return "its priority is higher"
	default:
		return "it resets less, at the same priority"
	}
}

// Place is the areas over a place, and what they come to (A14).
type Place struct {
	At []float64 `json:"at"`
	// Actor is empty for one without a class or tags.
	Actor string `json:"actor,omitempty"`
	Areas []Say  `json:"areas"`
	// Several areas decide where they tie.
	DecidesActor     []AreaName `json:"decides_actor"`
	DecidesInstances []AreaName `json:"decides_instances"`
	// HoldsRegrowth is an area that keeps the actor's removed instances there from regrowing (G7).
	HoldsRegrowth *AreaName `json:"holds_regrowth,omitempty"`
}

// Say is an area over a place. Each reason is empty if the area has that say.
type Say struct {
	Area
	WhyNotActor     string `json:"why_not_actor,omitempty"`
	WhyNotInstances string `json:"why_not_instances,omitempty"`
}

// Place explains a place for an actor and its instances. The actor may be empty.
func (l *Level) Place(at geom.Vec, actor string) (*Place, error) {
	if actor == "" {
		return l.placeFor(at, nil)
	}
	designed, _, err := l.findActor(actor)
	if err != nil {
		return nil, err
	}
	return l.placeFor(at, designed.Described)
}

func (l *Level) placeFor(at geom.Vec, actor *events.Actor) (*Place, error) {
	all, errAreas := l.world.AreasOfMap(l.name)
	cover, err := new(areas.Atlas).Over(l.world, l.name)
	if err = cmp.Or(errAreas, err); err != nil {
		return nil, err
	}
	itself, instance := areas.Subject{At: at, Actor: actor, Level: l.name}, areas.Subject{At: at, Actor: actor, Level: l.name, Instance: true}
	out := &Place{
		At: at.Slice(), Actor: actor.GetName(), Areas: []Say{},
		DecidesActor: areaNames(cover.Deciding(itself)), DecidesInstances: areaNames(cover.Deciding(instance)),
	}
	if holder, held := cover.Holder(instance); held {
		out.HoldsRegrowth = new(areaName(holder))
	}
	for _, area := range all {
		if design.RegionOf(area.Described.Shapes).Contains(at) {
			out.Areas = append(out.Areas, l.say(area, actor))
		}
	}
	return out, nil
}

func areaNames(list []world.LiveArea) []AreaName {
	names := []AreaName{}
	for _, area := range list {
		names = append(names, areaName(area))
	}
	return names
}

func (l *Level) say(area world.LiveArea, actor *events.Actor) Say {
	var why string
	switch {
	case !area.IsOn():
		why = "it is off"
	case !settings.Reaches(&events.Area{Filter: area.Described.Filter}, actor):
		why = "its filter doesn't take the actor"
	case !settings.Reaches(area.Described, actor):
		why = "its except takes the actor"
	}
	say := Say{summarize(area), why, why}
	carried := area.Level == l.name && actor != nil && area.Described.Actor == actor.Name
	if why == "" && carried && area.Described.Resets != events.Resets_never {
		say.WhyNotActor = "the actor carries it"
	}
	if why == "" && !settings.On(area.Described.ResetInstances) {
		say.WhyNotInstances = "reset_instances is off"
	}
	return say
}
