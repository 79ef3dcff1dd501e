package inspect

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
)

// A message's own Check stops at its first fault. Mending shows it one value at
// a time, reports each that it refuses, and puts a harmless one in its place.

// refuses reports a failed check of one value. The check's text follows the field's path, and ends in the remedy.
func (c *Checker) refuses(code string, about subject, field string, err error) bool {
	failure, failed := errors.AsType[*events.Error](err)
	if !failed {
		return false
	}
	text := strings.TrimSuffix(failure.Message, " ("+code+")")
	if _, rest, ok := strings.Cut(text, ": "); ok {
		text = rest
	}
	example, remedy := text, "correct it, or remove it"
	if cut := strings.LastIndexAny(text, ":;"); cut >= 0 {
		example, remedy = text[:cut], strings.TrimSpace(text[cut+1:])
	}
	c.report(code, about, 1, field+": "+example, remedy)
	return true
}

// eachSettings visits the instance settings that rules hold.
func eachSettings(rules *events.Rules, visit func(subject, *events.InstanceSettings)) {
	visit(subject{name: "instances"}, rules.GetInstances())
	for i, rule := range rules.GetSaveRules() {
		visit(subject{name: strings.TrimSuffix(fmt.Sprintf("save_rules[%d] %q", i, rule.GetName()), ` ""`)}, rule.GetInstances())
	}
}

// MendRules reports and replaces the values that have an issue code and that [events.Rules.Check] would refuse.
func (c *Checker) MendRules(rules *events.Rules) {
	eachSettings(rules, c.mendSettings)
	if autosave := rules.GetAutosave(); autosave != nil {
		alone := &events.Rules{Autosave: &events.AutosaveSettings{MinimumGap: autosave.MinimumGap}}
		if c.refuses(events.BadDuration, subject{name: "autosave"}, "minimum_gap", alone.Check()) {
			autosave.MinimumGap = nil
		}
	}
}

func (c *Checker) mendSettings(about subject, s *events.InstanceSettings) {
	if s == nil {
		return
	}
	refusesTime := func(field string, seconds float64) bool {
		return c.refuses(events.BadRegrowTime, about, field, (&events.Rules{Instances: &events.InstanceSettings{RegrowAfter: seconds}}).Check())
	}
	isEmpty := func(field, mesh string) bool {
		if mesh == "" {
			c.report(events.BadMesh, about, 1, "an entry of "+field+" is empty", "name a mesh that a design shows, or remove the entry")
		}
		return mesh == ""
	}
	if refusesTime("regrow_after", s.RegrowAfter) {
		s.RegrowAfter = 0
	}
	s.Meshes = slices.DeleteFunc(s.Meshes, func(mesh string) bool { return isEmpty("meshes", mesh) })
	mendPerMesh := func(field string, seconds map[string]float64) {
		for _, mesh := range slices.Sorted(maps.Keys(seconds)) {
			if refusesTime(fmt.Sprintf("%s[%q]", field, mesh), seconds[mesh]) {
				seconds[mesh] = 0
			}
			if isEmpty(field, mesh) {
				delete(seconds, mesh)
			}
		}
	}
	mendPerMesh("regrow_after_per_mesh", s.RegrowAfterPerMesh)
	if refusesTime("restore_after", s.RestoreAfter) {
		s.RestoreAfter = 0
	}
	mendPerMesh("restore_after_per_mesh", s.RestoreAfterPerMesh)
}

// MendDesign is [Checker.MendRules] for a level's design.
func (c *Checker) MendDesign(level string, d *events.Design) {
	for _, actor := range d.Actors {
		c.mendSettings(named(level, "actor", actor.Name), actor.Instances)
		for _, component := range actor.Components {
			if component.CustomCount > events.MaxCustomValues {
				c.report(events.TooManyCustomFloats, componentOf(level, actor.Name, component.Name), 1,
					fmt.Sprintf("custom_count is %d", component.CustomCount), fewerCustomValues)
				component.CustomCount = events.MaxCustomValues
			}
		}
	}
	c.mendAncestry(level, d.Actors)
	for _, area := range d.Areas {
		about := named(level, "area", area.Name)
		alone := &events.Area{Name: "alone", Resets: max(area.Resets, events.Resets_on_revisit), ResetAfter: area.ResetAfter}
		if c.refuses(events.BadDuration, about, "reset_after", (&events.Design{Areas: []*events.Area{alone}}).Check()) {
			area.ResetAfter = 1
		}
		area.Shapes = c.usableShapes(about, area.Shapes)
	}
	for _, trigger := range d.Triggers {
		about := named(level, "trigger", trigger.Name)
		if c.refuses(events.BadDuration, about, "cooldown", checkAlone(&events.Trigger{Cooldown: trigger.Cooldown})) {
			trigger.Cooldown = 0
		}
		trigger.Shapes = c.usableShapes(about, trigger.Shapes)
	}
}

// checkAlone checks the few fields that are set in a trigger.
func checkAlone(trigger *events.Trigger) error {
	trigger.Name, trigger.Action = "alone", events.TriggerAction_checkpoint
	return (&events.Design{Triggers: []*events.Trigger{trigger}}).Check()
}

func (c *Checker) usableShapes(about subject, shapes []*events.Shape) []*events.Shape {
	var usable []*events.Shape
	for i, shape := range shapes {
		if !c.refuses(events.ShapeNotFound, about, fmt.Sprintf("shapes[%d]", i), checkAlone(&events.Trigger{Shapes: []*events.Shape{shape}})) {
			usable = append(usable, shape)
		}
	}
	return usable
}

// mendAncestry reports each loop of parents once, and cuts it.
func (c *Checker) mendAncestry(level string, actors []*events.Actor) {
	byName := make(map[string]*events.Actor, len(actors))
	for _, actor := range actors {
		if actor.Name != "" {
			byName[actor.Name] = actor
		}
	}
	walked := map[*events.Actor]bool{}
	for _, actor := range actors {
		var line []*events.Actor
		for ; actor != nil && !walked[actor]; actor = byName[actor.Parent] {
			walked[actor], line = true, append(line, actor)
		}
		if start := slices.Index(line, actor); start >= 0 {
			c.report(events.OwnAncestor, named(level, "actor", actor.Name), len(line)-start,
				fmt.Sprintf("its parent %q leads back to it", actor.Parent), "give one actor of the loop no parent")
			actor.Parent = ""
		}
	}
}
