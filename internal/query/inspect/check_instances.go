package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

const reportGameTime = "have the shards send game_time with clock_advanced and say so (--game-clock), or use play_time"

var fewerCustomValues = fmt.Sprintf("use at most %d, and put those that must save first", events.MaxCustomValues)

func (s *survey) checkRules() {
	if s.rules.ResetClock() == events.Clock_game_time && !s.GameClock {
		s.report(events.NoGameClock, subject{name: "reset_clock"}, 1, "it is game_time, on which nothing regrows or is timed until a shard reports it", reportGameTime)
	}
	if s.AllLevels {
		eachSettings(s.rules.Given, s.checkMeshes)
	}
}

func (s *survey) checkMeshes(about subject, given *events.InstanceSettings) {
	regrowing := slices.Sorted(maps.Keys(given.GetRegrowAfterPerMesh()))
	restored := slices.Sorted(maps.Keys(given.GetRestoreAfterPerMesh()))
	for _, mesh := range slices.Concat(given.GetMeshes(), regrowing, restored) {
		if !s.meshes[mesh] {
			s.report(events.BadMesh, about, 1, fmt.Sprintf("no design shows the mesh %q", mesh), "name a mesh that a design shows, or remove the entry")
		}
	}
}

func (s *survey) checkActors(name string, level *design.Level) {
	for _, actor := range level.Actors {
		about := named(name, "actor", actor.Described.Name)
		s.checkNamedActor(about, level, "parent", actor.Described.Parent)
		s.checkMeshes(about, actor.Described.Instances)
		s.checkTaken(name, actor)
	}
}

func (s *survey) checkNamedActor(about subject, level *design.Level, field, actor string) {
	if actor != "" && level.Actor(actor) == nil {
		s.report(events.ActorNotFound, about, 1, fmt.Sprintf("its %s %q is not in the level", field, actor), "name one of the level's actors, or leave the "+field+" out")
	}
}

func (s *survey) checkTaken(level string, actor *design.Actor) {
	name := actor.Described.Name
	applied := s.rules.Instances(name, actor.Described)
	var left []string
	for _, c := range actor.Components {
		if why := applied.WhyNotTaken(actor.Described, c.Kind, c.Mesh); why != "" {
			left = append(left, why)
		} else if c.Len() > s.rules.MaxInstances() {
			s.report(events.TooManyInstances, componentOf(level, name, c.Name), c.Len(),
				fmt.Sprintf("it has more instances than max_instances, %d, so none of them saves", s.rules.MaxInstances()), "raise max_instances, or split the component")
		}
	}
	// The world's defaults are meant to pass some actors by, and off to take nothing.
	if len(left) == 0 || len(left) < len(actor.Components) || applied.Source == settings.WorldDefaults || applied.Mode() == events.Mode_off {
		return
	}
	cause, remedy, _ := strings.Cut(left[0], "; ")
	s.report(events.NotTracked, named(level, "actor", name), len(left),
		fmt.Sprintf("none of its components is taken by %s, such as %q: %s", s.rules.Describe(applied.Source), actor.Components[0].Name, cause), remedy)
}

func (s *survey) checkCustomValues(level string, actor *events.Actor, c *events.Component) {
	applied := s.rules.Instances(actor.Name, actor)
	if !applied.SavesCustomData() || applied.WhyNotTaken(actor, c.Kind, c.Mesh) != "" {
		return
	}
	for _, instance := range c.Instances {
		if len(instance.Custom) > events.MaxCustomValues {
			s.report(events.TooManyCustomFloats, componentOf(level, actor.Name, c.Name), 1,
				fmt.Sprintf("the instance at %s has %d custom values", place(geom.At(instance.At)), len(instance.Custom)), fewerCustomValues)
		}
	}
}
