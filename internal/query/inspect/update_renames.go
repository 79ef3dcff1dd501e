package inspect

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/spelling"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// IdleRename is a rename of a name that the world doesn't have.
type IdleRename struct {
	Rename Message[*events.Rename] `json:"rename"`
	// Unknown is the name at fault: the one to rename, or one that narrows the rename. Nearest may be empty.
	Unknown string `json:"unknown"`
	Nearest string `json:"nearest,omitempty"`
}

// renames returns the update's own, and those of its manifest.
func (p *preview) renames() []*events.Rename { return slices.Concat(p.set.Renames, p.listed.Renames()) }

func renamedLevels(renames []*events.Rename) []string {
	var levels []string
	for _, rename := range renames {
		if rename.Of == events.Renamed_level {
			levels = append(levels, rename.To)
		} else if rename.ToLevel != "" {
			levels = append(levels, rename.ToLevel)
		}
	}
	return levels
}

// idleRenames passes over those of earlier updates, which a studio may leave in its list.
func (p *preview) idleRenames() ([]IdleRename, error) {
	idle, err := p.idleRegrids()
	if err != nil {
		return nil, err
	}
	known := vocabulary{w: p.before, levels: map[string][]name{}}
	for _, rename := range p.renames() {
		if rename.Of == events.Renamed_grid || hasApplied(p.before, rename) {
			continue
		}
		unknown, names, err := known.lookUp(rename)
		if err != nil {
			return nil, err
		}
		if unknown != "" {
			idle = append(idle, IdleRename{Message[*events.Rename]{rename}, unknown, spelling.Nearest(unknown, names)})
		}
	}
	return idle, nil
}

// idleRegrids says nothing of a world without designs, whose first push may well have the flag.
func (p *preview) idleRegrids() ([]IdleRename, error) {
	idle := []IdleRename{}
	newMaps, err := p.newMaps()
	if err != nil || len(newMaps) == 0 || p.before.Manifest == nil {
		return idle, err
	}
	had, err := p.before.Manifest.LevelsByMap()
	for _, name := range newMaps {
		regrid := Message[*events.Rename]{&events.Rename{Of: events.Renamed_grid, From: name}}
		idle = append(idle, IdleRename{regrid, name, spelling.Nearest(name, slices.Collect(maps.Keys(had)))})
	}
	return idle, err
}

func hasApplied(w *world.World, rename *events.Rename) bool {
	isSame := func(other *events.Rename) bool { return other.From == rename.From && proto.Equal(other, rename) }
	return slices.ContainsFunc(w.Updates, func(u world.Update) bool { return slices.ContainsFunc(u.Renames, isSame) })
}

// name is one that a level's design or records have. actor is set for a component's and a mesh's.
type name struct {
	of          events.Renamed_Value
	name, actor string
}

// vocabulary lists a world's names, a level at a time as they are needed.
type vocabulary struct {
	w      *world.World
	levels map[string][]name
}

// lookUp returns the first of a rename's names that the world lacks, with those that it has of that kind.
func (v vocabulary) lookUp(rename *events.Rename) (unknown string, known []string, err error) {
	levels := slices.Clone(v.w.Manifest.Levels())
	for level := range v.w.Levels.All() {
		levels = append(levels, string(level))
	}
	switch {
	case rename.Of == events.Renamed_level:
		return v.lookUpLevel(rename.From, levels)
	case rename.Level != "" && !slices.Contains(levels, rename.Level):
		return rename.Level, levels, nil
	case rename.Level != "":
		levels = []string{rename.Level}
	}
	actors, others := map[string]bool{}, map[string]bool{}
	for _, level := range levels {
		names, err := v.namesIn(level)
		if err != nil {
			return "", nil, err
		}
		for _, n := range names {
			if n.of == events.Renamed_actor {
				actors[n.name] = true
			}
			if n.of == rename.Of && (rename.Actor == "" || n.actor == rename.Actor) {
				others[n.name] = true
			}
		}
		if others[rename.From] {
			return "", nil, nil
		}
	}
	if rename.Actor != "" && !actors[rename.Actor] {
		return rename.Actor, slices.Collect(maps.Keys(actors)), nil
	}
	return rename.From, slices.Collect(maps.Keys(others)), nil
}

// lookUpLevel also knows the name of a map without a level of its own.
func (v vocabulary) lookUpLevel(level string, levels []string) (unknown string, known []string, err error) {
	if slices.Contains(levels, level) {
		return "", nil, nil
	}
	byMap, err := v.w.Manifest.LevelsByMap()
	if byMap[level] != nil {
		return "", nil, nil
	}
	return level, levels, err
}

func (v vocabulary) namesIn(level string) ([]name, error) {
	if names, listed := v.levels[level]; listed {
		return names, nil
	}
	designed, err := v.w.Manifest.Level(level)
	v.levels[level] = slices.Concat(designedNames(designed), recordedNames(v.w.Level(level)))
	return v.levels[level], err
}

func designedNames(level *design.Level) []name {
	if level == nil {
		return nil
	}
	var names []name
	for _, actor := range level.Actors {
		names = append(names, actorNames(actor.Described)...)
		for _, c := range actor.Components {
			names = append(names, tableNames(world.TableID{Actor: actor.Described.Name, Component: c.Name, Mesh: c.Mesh})...)
		}
		for _, component := range targetNames(actor.Described.Targets) {
			names = append(names, name{events.Renamed_component, component, actor.Described.Name})
		}
	}
	for _, area := range level.Areas {
		names = append(names, name{of: events.Renamed_area, name: area.Name})
	}
	for _, trigger := range level.Triggers {
		names = append(names, name{of: events.Renamed_trigger, name: trigger.Name})
	}
	return names
}

func recordedNames(level *world.Level) []name {
	var names []name
	for id := range level.Tables.All() {
		names = append(names, tableNames(id)...)
	}
	for _, record := range level.Actors.All() {
		state := record.State
		names = append(names, actorNames(&events.Actor{Name: state.Actor, Class: state.Class, BaseClasses: state.BaseClasses})...)
	}
	for area := range level.Areas.All() {
		names = append(names, name{of: events.Renamed_area, name: string(area)})
	}
	for trigger := range level.Triggers.All() {
		names = append(names, name{of: events.Renamed_trigger, name: string(trigger)})
	}
	return names
}

func actorNames(actor *events.Actor) []name {
	names := []name{{of: events.Renamed_actor, name: actor.Name}, {of: events.Renamed_class, name: actor.Class}}
	for _, class := range actor.BaseClasses {
		names = append(names, name{of: events.Renamed_class, name: class})
	}
	return names
}

func tableNames(id world.TableID) []name {
	return []name{
		{of: events.Renamed_actor, name: id.Actor},
		{events.Renamed_component, id.Component, id.Actor},
		{events.Renamed_mesh, cmp.Or(id.Mesh, id.Component), id.Actor},
	}
}

// targetNames lists the components whose engine state is kept.
func targetNames(targets *events.Targets) []string {
	return slices.Concat(
		namesOf(targets.GetMaterials()), namesOf(targets.GetTimelines()),
		namesOf(targets.GetMontages()), namesOf(targets.GetAudio()),
	)
}

func namesOf[T interface{ GetName() string }](list []T) []string {
	var names []string
	for _, item := range list {
		names = append(names, item.GetName())
	}
	return names
}

// staleClasses lists the classes that the update renames and the world's save rules still name. Rules don't follow.
func (p *preview) staleClasses() []string {
	stale := []string{}
	for _, rename := range p.renames() {
		names := func(rule *events.SaveRule) bool {
			classes := rule.GetMatch().GetClasses()
			return slices.Contains(classes, rename.From) && !slices.Contains(classes, rename.To)
		}
		if rename.Of == events.Renamed_class && slices.ContainsFunc(p.before.Rules.Given.GetSaveRules(), names) {
			stale = append(stale, rename.From)
		}
	}
	return stale
}
