package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
)

// Trigger is a trigger with its preset filled in (T1), and its state (T5).
type Trigger struct {
	Level    string                   `json:"level"`
	Name     string                   `json:"name"`
	Actor    string                   `json:"actor,omitempty"`
	Placed   bool                     `json:"placed_in_play"`
	Settings []Setting                `json:"settings"`
	Shapes   []Message[*events.Shape] `json:"shapes,omitempty"`

	Enabled   bool `json:"enabled"`
	Triggered bool `json:"triggered"`
	Removed   bool `json:"removed"`
	// ReadyAt is the play time at which its cooldown ends, while that lasts.
	ReadyAt *float64 `json:"ready_at,omitempty"`
}

// Trigger explains a designed or placed trigger.
func (l *Level) Trigger(name string) (*Trigger, error) {
	var known []string
	for _, trigger := range l.triggers() {
		if trigger.Name == name {
			return trigger, nil
		}
		known = append(known, trigger.Name)
	}
	return nil, notFound("trigger", name, known)
}

// triggers returns all of the level's, in the order of their names.
func (l *Level) triggers() []*Trigger {
	described, states := map[string]*events.Trigger{}, map[string]*events.TriggerState{}
	if l.design != nil {
		for _, trigger := range l.design.Triggers {
			described[trigger.Name] = trigger
		}
	}
	for _, state := range l.state.Triggers {
		if states[state.Trigger] = state; state.Placed != nil {
			described[state.Trigger] = state.Placed
		}
	}
	var all []*Trigger
	for _, name := range slices.Sorted(maps.Keys(described)) {
		given, state := described[name], cmp.Or(states[name], new(events.TriggerState))
		trigger := &Trigger{
			Level: l.name, Name: name, Actor: given.Actor, Placed: state.Placed != nil, Settings: triggerSettings(given),
			Enabled: settings.On(cmp.Or(state.Enabled, given.Enabled)), Triggered: state.Triggered, Removed: state.Removed, ReadyAt: state.ReadyAt,
		}
		for _, shape := range given.Shapes {
			trigger.Shapes = append(trigger.Shapes, Message[*events.Shape]{shape})
		}
		all = append(all, trigger)
	}
	return all
}

func triggerSettings(given *events.Trigger) []Setting {
	t, s := settings.Trigger{Given: given}, sheet{given: given, source: "the trigger"}
	bare := settings.Trigger{Given: new(events.Trigger)}
	filledBy := func(preset bool) string {
		if preset {
			return "the preset " + given.Preset.String()
		}
		return byDefault
	}
	s.addOr("action", t.Action().String(), filledBy(true))
	s.addOr("fires", t.Fires().String(), filledBy(t.Fires() != bare.Fires()))
	s.add("cooldown", number(given.Cooldown))
	s.add("takes", t.Takes().String())
	s.addOr("radius", number(t.Radius()), filledBy(t.Radius() != bare.Radius()))
	s.add("trigger_on_overlap", strconv.FormatBool(settings.On(given.TriggerOnOverlap)))
	if given.FollowsActor {
		s.add("follows_actor", "true")
	}
	automatic := t.Action() == events.TriggerAction_automatic
	if automatic || t.Action() == events.TriggerAction_checkpoint {
		s.add("checkpoint", cmp.Or(given.Checkpoint, given.Name))
		s.add("location", given.Location)
	}
	if automatic || t.Action() == events.TriggerAction_open_slot_screen {
		s.add("screen_mode", cmp.Or(given.ScreenMode, events.ScreenMode_save).String())
	}
	if t.Action() == events.TriggerAction_autosave {
		s.add("reason", cmp.Or(given.Reason, given.Actor, given.Name))
		s.add("ignore_gap", strconv.FormatBool(given.IgnoreGap))
	}
	return s.settings
}
