package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

func (s *survey) checkAreas(name string, level *design.Level) {
	for _, area := range level.Areas {
		about := named(name, "area", area.Name)
		s.checkNamedActor(about, level, "actor", area.Actor)
		if len(area.Shapes) == 0 && !s.has(events.ShapeNotFound, about) {
			s.report(events.ShapeNotFound, about, 1, "it has no shape, so nothing is inside it", "give it a shape")
		}
		if area.Resets == events.Resets_after_game_time && area.Clock == events.Clock_game_time && !s.GameClock {
			s.report(events.NoGameClock, about, 1, "its clock is game_time, so it never resets until a shard reports that", reportGameTime)
		}
		if !s.rules.RemembersLevels() {
			effect := "every return starts the level as designed, whatever the area says"
			if area.Resets == events.Resets_never {
				effect = "a new cycle keeps what is inside only if it opens the map that it was started in"
			}
			s.report(events.LevelsNotRemembered, about, 1, "remember_levels is off: "+effect, "turn remember_levels on, or remove the area")
		}
		if !s.rules.SavesActors() {
			s.report(events.ActorsNotSaved, about, 1, "save_actors is off, so the area has no actor to reset or keep", "turn save_actors on, or remove the area")
		}
		if level.Map != "" && level.Map != name {
			s.checkReach(about, area, level.Map)
		}
	}
}

// checkReach finds what a sublevel's area covers in the map's other levels (A11).
func (s *survey) checkReach(about subject, area *events.Area, mapName string) {
	region := design.RegionOf(area.Shapes)
	bounds := region.Bounds()
	remedy := fmt.Sprintf("it acts there only while its own level is loaded: move it to the level %q, or shrink it", mapName)
	for _, other := range s.maps[mapName] {
		if other == about.level {
			continue
		}
		for _, actor := range s.levels[other].Actors {
			described := actor.Described
			if !settings.Reaches(area, described) {
				continue
			}
			if s.rules.SavesActors() && len(described.At) > 0 && region.Contains(geom.At(described.At)) {
				s.report(events.AreaReachesOtherLevels, about, 1, fmt.Sprintf("it covers the actor %q of level %q", described.Name, other), remedy)
			}
			for _, c := range actor.Components {
				if inside, at := countInside(c, region, bounds); inside > 0 && settings.On(area.ResetInstances) && s.tracks(actor, c) {
					s.report(events.AreaReachesOtherLevels, about, inside,
						fmt.Sprintf("it covers the instance of %q at %s in level %q", described.Name+"/"+c.Name, place(at), other), remedy)
				}
			}
		}
	}
}

func (s *survey) tracks(actor *design.Actor, c *design.Component) bool {
	applied := s.rules.Instances(actor.Described.Name, actor.Described)
	return applied.WhyNotTaken(actor.Described, c.Kind, c.Mesh) == "" && c.Len() <= s.rules.MaxInstances()
}

func countInside(c *design.Component, region design.Region, bounds geom.Bounds) (inside int, example geom.Vec) {
	for number := range c.Tree().Within(bounds) {
		if at := c.Place(number); region.Contains(at) {
			_, size := c.Stack(number)
			inside, example = inside+size, at
		}
	}
	return inside, example
}

func (s *survey) checkTriggers(name string, level *design.Level) {
	for _, given := range level.Triggers {
		about, trigger := named(name, "trigger", given.Name), settings.Trigger{Given: given}
		s.checkNamedActor(about, level, "actor", given.Actor)
		if settings.On(given.TriggerOnOverlap) {
			s.checkOverlap(about, trigger)
		}
		if mapName := cmp.Or(level.Map, name); trigger.Action() == events.TriggerAction_autosave && !s.rules.Autosaves(mapName) {
			s.report(events.AutosaveExcludedMap, about, 1, fmt.Sprintf("its map %q is in maps_without_autosave, so its requests are dropped", mapName),
				"take the map off that list, or give the trigger another action")
		}
		if s.Dedicated && trigger.Takes() == events.Takes_local_players {
			s.report(events.LocalPlayersOnServer, about, 1, "it takes local_players, and a dedicated shard has none", "let it take any_player")
		}
	}
}

func (s *survey) checkOverlap(about subject, trigger settings.Trigger) {
	const orUse = ", or turn trigger_on_overlap off and send trigger_used"
	if trigger.Shapes() == 0 && !s.has(events.ShapeNotFound, about) {
		s.report(events.NeverTriggers, about, 1, "it has no shape to enter", "give it a shape or a radius"+orUse)
	}
	for _, shape := range trigger.Given.Shapes {
		if kind := sizeless(shape); kind != "" {
			s.report(events.NeverTriggers, about, 1, "its "+kind+" has no size", "give that a size"+orUse)
		}
	}
}

// sizeless names the kind of a shape that is only a point or a line. A flat box can still be walked through.
func sizeless(shape *events.Shape) string {
	switch box := cmp.Or(shape.GetBox(), shape.GetOther()); {
	case shape.GetSphere() != nil && shape.GetSphere().Radius == 0:
		return "sphere"
	case shape.GetCapsule() != nil && shape.GetCapsule().Radius == 0:
		return "capsule"
	case box != nil && slices.Sorted(slices.Values(box.Extent))[1] == 0:
		return "box"
	}
	return ""
}
