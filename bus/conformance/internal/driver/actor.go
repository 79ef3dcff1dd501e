package main

import (
	"context"
	"time"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// askFor is how long a tick waits for an actor's state. If that is too short, the next tick asks again.
const askFor = time.Second

type actor struct {
	state *events.ActorState
	lists map[string]*list
}

// makeActor makes an actor with its lists as designed, in place of any of that name.
func (l *level) makeActor(state *events.ActorState) {
	components := l.placed[state.Actor].GetComponents()
	if state.Spawned {
		components = l.game.prefabs[state.Class]
	}
	made := &actor{state: state, lists: map[string]*list{}}
	for _, component := range components {
		list := &list{game: l.game, shifts: l.shifts}
		list.fill(component.Instances)
		list.tracker = l.trackers.Track(shard.Component{
			Actor:   state.Actor,
			Name:    component.Name,
			Design:  component.Instances,
			Spawned: state.Spawned,
			List:    list,
			Shifts:  l.shifts,
		})
		made.lists[component.Name] = list
	}
	l.actors[state.Actor] = made
}

// setActor takes an actor's entry in a state, or nil if it has none. It reports whether it has made the actor.
func (l *level) setActor(name string, entry *events.ActorState, anew bool) (made bool) {
	if entry == nil || entry.Unmatched {
		entry = &events.ActorState{Actor: name}
	}
	old := l.actors[name]
	switch {
	case entry.Destroyed || !entry.Spawned && l.placed[name] == nil:
		delete(l.actors, name)
		return false
	case anew || old == nil || old.state.Class != entry.Class:
		l.makeActor(entry)
		return true
	default:
		old.state = entry
		return false
	}
}

func (l *level) outdate(name string, anew bool) { l.outdated[name] = l.outdated[name] || anew }

// outdateActors notes the actors that an event may have changed.
func (l *level) outdateActors(event *events.Event) {
	for _, reset := range event.GetActorsReset().GetActors() {
		l.outdate(reset.Actor, true)
	}
	// An actor that ends may let go of others, which no event names.
	if event.GetActorsReset().GetDetaches() || event.GetActorSpawned().GetDetaches() {
		for name := range l.actors {
			l.outdate(name, false)
		}
	}
	switch event.Body.(type) {
	case *events.Event_InstanceRemoved, *events.Event_InstanceChanged, *events.Event_InstanceAdded:
	case *events.Event_ActorRestored:
		l.outdate(event.GetActorRestored().GetState().GetActor(), true)
	case *events.Event_ActorMoved:
		l.outdate(actorOf(event), true)
	case *events.Event_ActorSpawned, *events.Event_ActorDestroyed:
		l.outdate(actorOf(event), event.Shard != l.game.name)
	default:
		if name := actorOf(event); name != "" {
			l.outdate(name, false)
		}
	}
}

// actorOf returns the actor that an event's body names, if any.
func actorOf(event *events.Event) string {
	m := event.ProtoReflect()
	field := m.WhichOneof(m.Descriptor().Oneofs().ByName("body"))
	body, names := m.Get(field).Message().Interface().(interface{ GetActor() string })
	if !names {
		return ""
	}
	return body.GetActor()
}

// refreshActors asks within the tick, since an answer that came later might be older than the events applied by then.
func (l *level) refreshActors() {
	for name, anew := range l.outdated {
		ctx, cancel := context.WithTimeout(l.game.life, askFor)
		state, err := l.game.client.ActorState(ctx, l.name, name)
		cancel()
		if err != nil {
			return
		}
		delete(l.outdated, name)
		entry := entryOf(state, name)
		made := l.setActor(name, entry, anew)
		if made {
			l.trackers.RestoreActor(state, name)
		}
	}
}

func entryOf(state *events.State, name string) *events.ActorState {
	for _, level := range state.Levels {
		for _, entry := range level.Actors {
			if entry.Actor == name {
				return entry
			}
		}
	}
	return nil
}

func (g *game) act(args *arguments) {
	call := args.word()
	event := message(args, new(events.Event))
	l := g.levels[event.Level]
	if l == nil {
		fault("the game is not in %q", event.Level)
	}
	name := actorOf(event)
	anew := true
	switch body := event.Body.(type) {
	case *events.Event_ActorSpawned:
		spawned := body.ActorSpawned
		l.makeActor(&events.ActorState{Actor: name, Spawned: true, Class: spawned.Class, At: spawned.At})
	case *events.Event_ActorDestroyed:
		delete(l.actors, name)
		event.Body = l.trackers.Destroyed(name).Body
	case *events.Event_ActorMoved:
		delete(l.actors, name)
		event.Body = l.trackers.Moved(name, body.ActorMoved.ToLevel, body.ActorMoved.To).Body
	default:
		anew = false
	}
	g.report(play{call: call, event: event, ifLeftOut: func() { l.outdate(name, anew) }})
}

func (g *game) actors(args *arguments) {
	l := g.levels[args.word()]
	if l == nil {
		g.note("none")
		return
	}
	all := new(events.LevelState)
	for _, a := range l.actors {
		all.Actors = append(all.Actors, a.state)
	}
	g.note("actors", word.Of(all))
}
