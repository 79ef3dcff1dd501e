package settings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
)

const (
	defaultMinimumGap    = 60
	defaultAutosaveSlots = 3
	defaultRadius        = 150
)

// RemembersLevels is false if every return starts a level as designed (A13).
func (r *Rules) RemembersLevels() bool { return r.Given == nil || On(r.Given.RememberLevels) }

// SavesActors is false if nothing of actors is kept (A13).
func (r *Rules) SavesActors() bool { return r.Given == nil || On(r.Given.SaveActors) }

// MinimumGap is the play time that an autosave must leave after the last stored save (T4).
func (r *Rules) MinimumGap() float64 {
	if autosave := r.Given.GetAutosave(); autosave != nil && autosave.MinimumGap != nil {
		return *autosave.MinimumGap
	}
	return defaultMinimumGap
}

// AutosaveSlots is how many slots autosaves rotate through.
func (r *Rules) AutosaveSlots() int {
	return cmp.Or(int(r.Given.GetAutosave().GetSlots()), defaultAutosaveSlots)
}

// Autosaves reports whether a map allows autosaves.
func (r *Rules) Autosaves(mapName string) bool {
	return !slices.Contains(r.Given.GetAutosave().GetMapsWithoutAutosave(), mapName)
}

// Trigger is a trigger with its preset and its defaults filled in (T1).
type Trigger struct{ Given *events.Trigger }

var presetActions = map[events.TriggerPreset_Value]events.TriggerAction_Value{
	events.TriggerPreset_checkpoint_volume: events.TriggerAction_checkpoint,
	events.TriggerPreset_autosave_volume:   events.TriggerAction_autosave,
	events.TriggerPreset_save_point:        events.TriggerAction_automatic,
}

// Action says what the trigger does.
func (t Trigger) Action() events.TriggerAction_Value {
	return cmp.Or(t.Given.Action, presetActions[t.Given.Preset])
}

// Fires says how often it does.
func (t Trigger) Fires() events.Fires_Value {
	if t.Given.Preset == events.TriggerPreset_checkpoint_volume {
		return cmp.Or(t.Given.Fires, events.Fires_once)
	}
	return cmp.Or(t.Given.Fires, events.Fires_always)
}

// Takes says who fires it.
func (t Trigger) Takes() events.Takes_Value { return cmp.Or(t.Given.Takes, events.Takes_any_player) }

// Radius is a save point's reach, or 0.
func (t Trigger) Radius() float64 {
	if t.Given.Radius == nil && t.Given.Preset == events.TriggerPreset_save_point {
		return defaultRadius
	}
	return t.Given.GetRadius()
}

// Shapes counts its shapes. A radius is the last.
func (t Trigger) Shapes() int {
	if t.Radius() > 0 {
		return len(t.Given.Shapes) + 1
	}
	return len(t.Given.Shapes)
}

// Reaches reports whether an area's filter and except leave an actor in (A5). The actor may be nil.
func Reaches(area *events.Area, actor *events.Actor) bool {
	return (isEmpty(area.Filter) || takes(area.Filter, actor)) && (isEmpty(area.Except) || !takes(area.Except, actor))
}

func isEmpty(filter *events.ActorFilter) bool {
	return filter == nil || len(filter.Classes)+len(filter.Tags) == 0 && filter.Query == nil
}

func takes(filter *events.ActorFilter, actor *events.Actor) bool {
	return hasClassOrTag(actor, filter.Classes, filter.Tags) || filter.Query != nil && meets(filter.Query, actor.GetTags())
}

// hasClassOrTag lets a class take its subclasses, as far as the actor lists its base classes (S1).
func hasClassOrTag(actor *events.Actor, classes, tags []string) bool {
	return slices.Contains(classes, actor.GetClass()) ||
		slices.ContainsFunc(actor.GetBaseClasses(), func(base string) bool { return slices.Contains(classes, base) }) ||
		slices.ContainsFunc(actor.GetTags(), func(tag string) bool { return slices.Contains(tags, tag) })
}

func meets(q *events.TagQuery, tags []string) bool {
	has := func(wanted string) bool {
		return slices.ContainsFunc(tags, func(tag string) bool {
			rest, ok := strings.CutPrefix(tag, wanted)
			return ok && (rest == "" || rest[0] == '.')
		})
	}
	met := func(inner *events.TagQuery) bool { return meets(inner, tags) }
	return quantified(q.AnyTags, q.AllTags, q.NoTags, has) && quantified(q.Any, q.All, q.None, met)
}

func quantified[T any](some, all, none []T, holds func(T) bool) bool {
	return (len(some) == 0 || slices.ContainsFunc(some, holds)) &&
		!slices.ContainsFunc(all, func(item T) bool { return !holds(item) }) &&
		!slices.ContainsFunc(none, holds)
}
