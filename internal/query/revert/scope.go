package revert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/spelling"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/query/things"
)

// scope is a part of a world, ready to be asked about things.
type scope struct {
	part *events.Part
	// levels is nil if the part may be in any.
	levels map[string]bool
	shapes design.Region
	// areas holds the regions of the part's areas by their maps.
	areas map[string]design.Region
	// offset is added to both.
	offset geom.Vec
	// then is the moment, unless that is of another world.
	then *things.View
	// inActors remembers which actors of each view are among the part's, or descend from one.
	inActors map[*things.View]map[things.ActorID]bool
}

// newScope refuses a part that names what none of the views has. The first is of the present.
// The areas are those of the last view that has them.
func newScope(part *events.Part, views ...*things.View) (*scope, error) {
	s := &scope{part: part, shapes: design.RegionOf(part.Shapes), inActors: map[*things.View]map[things.ActorID]bool{}}
	known := levelsOf(views[:min(len(views), 2)])
	err := s.findLevels(views[0], known)
	for _, name := range part.Areas {
		err = cmp.Or(err, s.findArea(name, views[min(len(views)-1, 1):]))
	}
	for _, name := range part.Actors {
		err = cmp.Or(err, s.findActor(name, views, known))
	}
	return s, err
}

// levelsOf lists those that have a design or records in any of some views.
func levelsOf(views []*things.View) []string {
	var levels []string
	for _, view := range views {
		levels = append(levels, view.World.Manifest.Levels()...)
		for name := range view.World.Levels.All() {
			levels = append(levels, string(name))
		}
	}
	slices.Sort(levels)
	return slices.Compact(levels)
}

func mapOf(view *things.View, level string) string {
	name, err := view.World.Manifest.MapOf(level)
	view.Check(err)
	return name
}

func (s *scope) findLevels(view *things.View, known []string) error {
	if len(s.part.Levels)+len(s.part.Maps) == 0 {
		return nil
	}
	s.levels = map[string]bool{}
	var mapNames []string
	for _, level := range known {
		isOfMap := len(s.part.Maps) == 0
		if !isOfMap {
			mapNames = append(mapNames, mapOf(view, level))
			isOfMap = slices.Contains(s.part.Maps, mapOf(view, level))
		}
		s.levels[level] = isOfMap && (len(s.part.Levels) == 0 || slices.Contains(s.part.Levels, level))
	}
	return cmp.Or(requireAll("level", s.part.Levels, known), requireAll("map", s.part.Maps, mapNames))
}

func requireAll(what string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return unknown(what, name, known)
		}
	}
	return nil
}

func unknown(what, name string, known []string) error {
	remedy := "give the name that it has today"
	if nearest := spelling.Nearest(name, known); nearest != "" {
		remedy = fmt.Sprintf("did you mean %q?", nearest)
	}
	return events.Errorf(events.NotFound, "part: there is no %s %q, now or at that moment; %s", what, name, remedy)
}

// findArea goes by the design of the moment if that has the name, and else by today's, in case it was renamed.
func (s *scope) findArea(name string, views []*things.View) error {
	var known []string
	for _, view := range slices.Backward(views) {
		found := false
		for _, level := range levelsOf([]*things.View{view}) {
			areas, err := view.World.AreasOf(level)
			if err != nil {
				return err
			}
			for _, area := range areas {
				known = append(known, area.Described.Name)
				if area.Described.Name == name {
					s.addArea(mapToday(views[0], view, level), area.Described)
					found = true
				}
			}
		}
		if found {
			return nil
		}
	}
	remedy := "give a moment at which it stood, or its ground as a shape"
	if nearest := spelling.Nearest(name, known); nearest != "" {
		remedy = fmt.Sprintf("did you mean %q?", nearest)
	}
	return events.Errorf(events.NotFound, "part: there was no area %q at that moment; %s", name, remedy)
}

// mapToday returns the present name of the map that a level of an earlier view was of.
func mapToday(today, earlier *things.View, level string) string {
	updates := today.World.Updates
	since := updates[min(len(earlier.World.Updates), len(updates)):]
	return records.NameAfter(since, events.Renamed_level, mapOf(earlier, level))
}

func (s *scope) addArea(mapName string, area *events.Area) {
	if s.areas == nil {
		s.areas = map[string]design.Region{}
	}
	s.areas[mapName] = append(s.areas[mapName], design.RegionOf(area.Shapes)...)
}

func (s *scope) findActor(name string, views []*things.View, levels []string) error {
	var known []string
	for _, level := range levels {
		if !s.hasLevel(level) {
			continue
		}
		for _, view := range views[:min(len(views), 2)] {
			records := view.World.Level(level)
			if records.Actor(name) != nil || len(records.TableIDs(name, "")) > 0 || view.Design(level).Actor(name) != nil {
				return nil
			}
			for other := range records.Actors.All() {
				known = append(known, string(other))
			}
		}
	}
	return unknown("actor", name, known)
}

func (s *scope) hasLevel(level string) bool { return s.levels == nil || s.levels[level] }

func (s *scope) hasGround() bool { return len(s.shapes)+len(s.part.Areas) > 0 }

// isPlaceless reports whether the part has nothing but records that belong to no level.
func (s *scope) isPlaceless() bool {
	return s.levels == nil && !s.hasGround() && len(s.part.Actors) == 0
}

// mayHold spares reading the records that belong to no level, of which there may be a million.
func (s *scope) mayHold(site undo.Site) bool {
	switch site.Kind {
	case undo.Player:
		return slices.Contains(s.part.Players, site.Value.Name)
	case undo.GameRecord:
		return s.part.GameRecords
	default:
		return !s.isPlaceless()
	}
}

// holds reports whether a thing, as a view has it, is in the part.
func (s *scope) holds(view *things.View, t *things.Thing) bool {
	switch {
	case t.Kind == undo.Player || t.Kind == undo.GameRecord:
		return s.mayHold(t.Site)
	case t.IsMade() && !t.HasRecord():
		return false
	}
	if len(s.part.Actors) > 0 && !s.hasActor(view, holderOf(t)) {
		return false
	}
	if s.covers(view, t) {
		return true
	}
	// What is carried, and all of a spawned actor, also goes by that actor.
	goesByOwner := t.IsTool() && t.Owner.IsActor() || t.Kind != undo.Actor && t.Owner.Origin != 0
	return goesByOwner && s.covers(view, new(view.Actor(t.Owner)))
}

// covers reports whether the part's levels and ground have a thing. A placed actor that is away also counts at home (M4).
func (s *scope) covers(view *things.View, t *things.Thing) bool {
	places := view.Places(t)
	home := cmp.Or(holderOf(t).Home, t.Level)
	if home == t.Level {
		return s.hasAny(view, t.Level, places)
	}
	var atHome []geom.Vec
	if t.Kind == undo.Actor && len(places) > 0 {
		places, atHome = places[:1], places[1:]
	}
	return s.hasAny(view, t.Level, places) || s.hasAny(view, home, atHome)
}

// hasAny reports whether the part has a level and, unless it has all of that, one of some places in it.
func (s *scope) hasAny(view *things.View, level string, places []geom.Vec) bool {
	isInside := func(at geom.Vec) bool {
		at = geom.Vec{at[0] - s.offset[0], at[1] - s.offset[1], at[2] - s.offset[2]}
		return (len(s.shapes) == 0 || s.shapes.Contains(at)) &&
			(len(s.part.Areas) == 0 || s.areas[mapOf(view, level)].Contains(at))
	}
	return s.hasLevel(level) && (!s.hasGround() || slices.ContainsFunc(places, isInside))
}

func (s *scope) hasActor(view *things.View, id things.ActorID) bool {
	if s.inActors[view] == nil {
		s.inActors[view] = map[things.ActorID]bool{}
	}
	known := s.inActors[view]
	if is, has := known[id]; has || !id.IsActor() {
		return is
	}
	known[id] = false // An update can make a loop of parents.
	actor := view.Actor(id)
	isNamed := slices.Contains(s.part.Actors, actor.Table.Actor) && !s.isNamesake(&actor)
	known[id] = isNamed || s.hasActor(view, view.Parent(&actor))
	return known[id]
}

// isNamesake reports whether an actor was spawned since the moment, under a name that then meant another.
func (s *scope) isNamesake(actor *things.Thing) bool {
	if s.then == nil || !actor.IsSpawned() {
		return false
	}
	if _, stood := s.then.Where(actor.ID.Actor); stood {
		return false
	}
	for name, level := range s.then.World.Levels.All() {
		if s.hasLevel(string(name)) && level.Actor(actor.Table.Actor) != nil {
			return true
		}
	}
	return false
}
