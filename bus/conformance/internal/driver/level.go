package main

import (
	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// level is one that the game has in memory.
type level struct {
	game     *game
	name     string
	shifts   bool
	trackers *shard.Level
	placed   map[string]*events.Actor
	actors   map[string]*actor
	// outdated has the actors to ask the service for. It is true for those whose lists must be made anew.
	outdated map[string]bool
}

func (g *game) prefab(args *arguments) {
	prefab := message(args, new(events.Actor))
	g.prefabs[prefab.Class] = prefab.Components
}

func (g *game) enter(args *arguments) {
	l := &level{
		game:     g,
		name:     args.word(),
		placed:   map[string]*events.Actor{},
		actors:   map[string]*actor{},
		outdated: map[string]bool{},
	}
	l.shifts = args.word() == "shift"
	l.trackers = g.client.Level(l.name)
	for _, placed := range message(args, new(events.Design)).Actors {
		l.placed[placed.Name] = placed
		l.makeActor(&events.ActorState{Actor: placed.Name})
	}
	g.levels[l.name] = l
	entered := &events.Event_LevelEntered{LevelEntered: message(args, new(events.LevelEntered))}
	g.report(play{call: word.None, event: &events.Event{Level: l.name, Body: entered}})
}

func (g *game) leave(args *arguments) {
	name := args.word()
	delete(g.levels, name)
	left := &events.Event_LevelLeft{LevelLeft: new(events.LevelLeft)}
	g.report(play{call: word.None, event: &events.Event{Level: name, Body: left}})
}

func (g *game) apply(update shard.Update) {
	for _, saved := range update.State.GetLevels() {
		if l := g.levels[saved.Level]; l != nil {
			l.restore(update.State, saved)
			g.note("restored", l.name)
		}
	}
	if event := update.Event; event != nil {
		if l := g.levels[event.Level]; l != nil {
			l.trackers.Apply(event)
			l.outdateActors(event)
		}
		if l := g.levels[event.GetActorMoved().GetToLevel()]; l != nil {
			l.outdateActors(event)
		}
		g.note("event", word.Of(event))
	}
	for _, name := range update.Lost {
		delete(g.levels, name)
		g.note("lost", name)
	}
}

func (l *level) restore(state *events.State, saved *events.LevelState) {
	listed := map[string]*events.ActorState{}
	for name := range l.actors {
		listed[name] = nil
	}
	for name := range l.placed {
		listed[name] = nil
	}
	for _, entry := range saved.Actors {
		listed[entry.Actor] = entry
	}
	for name, entry := range listed {
		l.setActor(name, entry, false)
	}
	l.trackers.Restore(state)
}
