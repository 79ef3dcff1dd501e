package shard

import (
	"cmp"

	"github.com/coppice/coppice/events"
)

const defaultTolerance = 1

// Level hands a level's states and events to the trackers of its components.
// A Level and its trackers call the game's lists, so they belong to one
// goroutine, usually the game's own.
type Level struct {
	client   *Client
	name     string
	trackers map[componentName]*Tracker
}

type componentName struct{ actor, component string }

// Level returns a Level that tracks nothing yet. It doesn't call the service.
func (c *Client) Level(name string) *Level {
	return &Level{client: c, name: name, trackers: map[componentName]*Tracker{}}
}

// Component describes an instanced-mesh component to track.
type Component struct {
	Actor, Name string
	// Design is the build's own copy of the design's instances, in the design's
	// order, and empty for a component added in play. Each must have a place. The
	// tracker keeps the slice, which must not change.
	Design []*events.Instance
	// List must hold exactly Design, in that order, when tracking begins.
	List List
	// Shifts is true if the engine closes a removal's gap by moving all later
	// instances down, and false if it swaps the last one in.
	Shifts bool
	// Tolerance is how many centimetres the build's places may be from the
	// service's. Use the world's match_tolerance; 1 if 0.
	Tolerance float64
}

// Track begins to track a component, in place of any of the same name. Track
// only components that the world's rules save: the tracker remembers each of
// the game's changes until the log shows it.
func (l *Level) Track(component Component) *Tracker {
	t := &Tracker{
		level:  l,
		name:   componentName{component.Actor, component.Name},
		list:   component.List,
		shifts: component.Shifts,
		design: newDesigned(component.Design, cmp.Or(component.Tolerance, defaultTolerance)),
	}
	t.forget()
	for id := range component.Design {
		t.order.Append(id)
	}
	l.trackers[t.name] = t
	return t
}

// Restore brings every tracked list to a state from [Client.Load], touching only
// the instances that differ. It serves for the first load and for each after [ErrReload].
// A state that doesn't list the level leaves it as designed.
func (l *Level) Restore(state *events.State) {
	saved := l.components(state)
	for name, t := range l.trackers {
		t.restore(state.Seq, saved[name])
	}
}

// components groups the level's part of a state, which has an entry for each of a component's meshes.
func (l *Level) components(state *events.State) map[componentName][]*events.ComponentState {
	saved := map[componentName][]*events.ComponentState{}
	for _, level := range state.Levels {
		if level.Level == l.name {
			for _, component := range level.Components {
				name := componentName{component.Actor, component.Component}
				saved[name] = append(saved[name], component)
			}
		}
	}
	return saved
}

// Apply brings the lists up to date with an event from [Client.Watch], and must
// get them all, in order. It passes over events for other levels and untracked
// components, those that the last restored state already held, and the game's
// own coming back.
func (l *Level) Apply(event *events.Event) {
	if event.Level != l.name {
		return
	}
	own := event.Shard == l.client.options.Shard
	switch body := event.Body.(type) {
	case *events.Event_InstanceRemoved:
		l.route(event, body.InstanceRemoved, func(t *Tracker) { t.applyRemoval(body.InstanceRemoved, own) })
	case *events.Event_InstanceChanged:
		l.route(event, body.InstanceChanged, func(t *Tracker) { t.applyChange(body.InstanceChanged, own) })
	case *events.Event_InstanceAdded:
		l.route(event, body.InstanceAdded, func(t *Tracker) { t.applyAddition(body.InstanceAdded, own) })
	case *events.Event_ComponentRemoved:
		l.route(event, body.ComponentRemoved, func(t *Tracker) { t.restore(event.Seq, nil) })
	case *events.Event_InstancesRegrown:
		l.applyDecision(event, body.InstancesRegrown, (*Tracker).undone)
	case *events.Event_InstancesReset:
		l.applyDecision(event, body.InstancesReset, (*Tracker).undone)
	case *events.Event_InstancesDelisted:
		l.applyDecision(event, body.InstancesDelisted, (*Tracker).gone)
	}
}

func (l *Level) applyDecision(event *events.Event, decision *events.ChangesUndone, outcome func(*Tracker, *record) status) {
	for _, entry := range decision.Instances {
		l.route(event, entry, func(t *Tracker) { t.applyDecision(entry, outcome) })
	}
}

type ofComponent interface {
	GetActor() string
	GetComponent() string
}

func (l *Level) route(event *events.Event, part ofComponent, apply func(*Tracker)) {
	if t := l.trackers[componentName{part.GetActor(), part.GetComponent()}]; t != nil && event.Seq > t.restored {
		apply(t)
	}
}
