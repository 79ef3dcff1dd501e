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
	client *Client
	name   string
	// trackers are by actor, and then by component.
	trackers map[string]map[string]*Tracker
	// ending counts the actors of each name that the game has destroyed and the log hasn't yet.
	// Events under such a name are for the old actor, even if the game has spawned a new one.
	ending map[string]int
}

type componentName struct{ actor, component string }

// Level returns a Level that tracks nothing yet. It doesn't call the service.
func (c *Client) Level(name string) *Level {
	return &Level{client: c, name: name, trackers: map[string]map[string]*Tracker{}, ending: map[string]int{}}
}

// Component describes an instanced-mesh component to track.
type Component struct {
	Actor, Name string
	// Design is the build's own copy of the design's instances, in the design's
	// order, and empty for a component added in play. Each must have a place. The
	// tracker keeps the slice, which must not change.
	Design []*events.Instance
	// Spawned is true if the state lists the actor as spawned. Design is then the one that it brought, or its home's.
	Spawned bool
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
		level:   l,
		name:    componentName{component.Actor, component.Name},
		list:    component.List,
		shifts:  component.Shifts,
		spawned: component.Spawned,
		design:  newDesigned(component.Design, cmp.Or(component.Tolerance, defaultTolerance)),
	}
	t.forget()
	for id := range component.Design {
		t.order.Append(id)
	}
	if l.trackers[component.Actor] == nil {
		l.trackers[component.Actor] = map[string]*Tracker{}
	}
	l.trackers[component.Actor][component.Name] = t
	return t
}

// Destroyed returns the event for the game's destruction of an actor, and ends
// the tracking of its components: their lists are never called again. The game
// must send the event.
func (l *Level) Destroyed(actor string) *events.Event {
	if l.trackers[actor] != nil {
		delete(l.trackers, actor)
		l.ending[actor]++
	}
	return &events.Event{Level: l.name, Body: &events.Event_ActorDestroyed{ActorDestroyed: &events.ActorDestroyed{Actor: actor}}}
}

func (l *Level) untrack(t *Tracker) {
	if delete(l.trackers[t.name.actor], t.name.component); len(l.trackers[t.name.actor]) == 0 {
		delete(l.trackers, t.name.actor)
	}
}

// Restore brings every tracked list to a state from [Client.Load], touching only
// the instances that differ. It serves for the first load and for each after [ErrReload].
// A state that doesn't list the level leaves it as designed. The components of
// a spawned actor that the state lacks, or of one that has moved away, are no longer tracked.
func (l *Level) Restore(state *events.State) {
	saved := l.components(state)
	listed := l.listedActors(state)
	clear(l.ending)
	for actor := range l.trackers {
		l.restoreActor(actor, state.Seq, saved, listed[actor])
	}
}

// restoreActor takes the actor's entry in the state, or nil.
func (l *Level) restoreActor(
	actor string, seq uint64, saved map[componentName][]*events.ComponentState, entry *events.ActorState,
) {
	for _, t := range l.trackers[actor] {
		if t.spawned && !entry.GetSpawned() || entry.GetMovedTo() != "" {
			l.untrack(t)
		} else {
			t.restore(seq, saved[t.name])
		}
	}
}

func (l *Level) listedActors(state *events.State) map[string]*events.ActorState {
	listed := map[string]*events.ActorState{}
	for _, level := range state.Levels {
		if level.Level == l.name {
			for _, actor := range level.Actors {
				listed[actor.Actor] = actor
			}
		}
	}
	return listed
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
