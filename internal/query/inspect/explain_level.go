package inspect

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// Roster says which of a level's actors save what, and by which source (S7).
type Roster struct {
	Level string `json:"level"`
	// SaveActors decides whether their places, values and engine state save. Instances don't go by it.
	SaveActors Setting `json:"save_actors"`
	// Actors are the placed and the spawned ones, in the order of their names.
	Actors []RosterEntry `json:"actors"`
}

// RosterEntry is one actor.
type RosterEntry struct {
	Actor   string `json:"actor"`
	Class   string `json:"class,omitempty"`
	Spawned bool   `json:"spawned,omitempty"`
	// Home is set for a placed actor that has moved here from that level.
	Home string `json:"home,omitempty"`
	// Parts begin with the actor itself.
	Parts []SavedPart `json:"parts"`
}

// SavedPart is what one source decides about: an actor itself, one of its components, or one of its handlers.
type SavedPart struct {
	// Part is actor, instances, or the kind of a handler.
	Part string `json:"part"`
	// Names are the component, or the targets that the handler takes.
	Names []string `json:"names,omitempty"`
	Saves bool     `json:"saves"`
	From  string   `json:"from"`
	// WhyNot is set unless it saves.
	WhyNot string `json:"why_not,omitempty"`
}

const actorsOff = "save_actors is off"

// Roster lists the level's actors.
func (l *Level) Roster() (*Roster, error) {
	roster := &Roster{Level: l.name, SaveActors: l.saveActors(), Actors: []RosterEntry{}}
	actors, err := l.actors()
	if err != nil {
		return nil, err
	}
	for _, designed := range actors {
		entry, err := l.rosterEntry(designed, roster.SaveActors.Source)
		if err != nil {
			return nil, err
		}
		roster.Actors = append(roster.Actors, entry)
	}
	return roster, nil
}

func (l *Level) saveActors() Setting {
	shared := sheet{given: l.world.Rules.Given, source: "the world's rules"}
	shared.add("save_actors", strconv.FormatBool(l.world.Rules.SavesActors()))
	return shared.settings[0]
}

// actors lists one that has moved where it is now. One that play has brought hides a placed one of its name, as in events.
func (l *Level) actors() ([]*design.Actor, error) {
	var all []*design.Actor
	for name, record := range l.world.Level(l.name).Actors.All() {
		if !record.IsUndesigned() {
			continue
		}
		actor, err := l.world.ActorWith(l.name, string(name), record)
		if err != nil {
			return nil, err
		}
		if actor.Design != nil {
			all = append(all, actor.Design)
		}
	}
	for _, placed := range cmp.Or(l.design, new(design.Level)).Actors {
		if _, visitor := l.world.Visitor(l.name, placed.Described.Name); visitor == nil {
			all = append(all, placed)
		}
	}
	slices.SortStableFunc(all, func(a, b *design.Actor) int {
		return strings.Compare(a.Described.Name, b.Described.Name)
	})
	return slices.CompactFunc(all, func(a, b *design.Actor) bool { return a.Described.Name == b.Described.Name }), nil
}

func (l *Level) rosterEntry(designed *design.Actor, actorsFrom string) (RosterEntry, error) {
	name := designed.Described.Name
	records, err := recordsOf(l.world, l.name, name)
	if err != nil {
		return RosterEntry{}, err
	}
	// The other parts of an explanation search the whole level, for each actor.
	actor := &Actor{ActorName: ActorName{l.name, name}, Records: records}
	if err := errors.Join(l.explainTakes(designed, actor), l.explainHandlers(designed, actor)); err != nil {
		return RosterEntry{}, err
	}

	rules := l.world.Rules
	itself := SavedPart{Part: "actor", From: actorsFrom}
	if !rules.SavesActors() {
		itself.WhyNot = actorsOff
	}
	parts := []SavedPart{itself}
	instancesFrom := rules.Describe(rules.Instances(name, designed.Described).Source)
	for _, c := range actor.Takes.Components {
		part := SavedPart{Part: "instances", Names: []string{c.Component}, From: instancesFrom, WhyNot: c.WhyNot}
		parts = append(parts, part)
	}
	parts = append(parts, l.handlerParts(actor.Handlers)...)
	for i := range parts {
		parts[i].Saves = parts[i].WhyNot == ""
	}
	entry := RosterEntry{Actor: name, Class: designed.Described.Class, Parts: parts}
	if record := l.world.Level(l.name).Actor(name); record != nil {
		entry.Spawned = record.State.Spawned
		entry.Home = record.State.Home
	}
	return entry, nil
}

// handlerParts leaves out a handler of the world's defaults that finds nothing, since those reach every actor.
func (l *Level) handlerParts(handlers []Handler) []SavedPart {
	defaults := l.world.Rules.Describe(settings.WorldDefaults)
	var parts []SavedPart
	for _, h := range handlers {
		part := SavedPart{Part: h.Kind, Names: h.Finds, From: h.From}
		switch {
		case h.From == defaults && len(h.Finds) == 0:
			continue
		case h.Removed:
			part.WhyNot = "the handler is removed"
		case !l.world.Rules.SavesActors():
			part.WhyNot = actorsOff
		case len(h.Finds) == 0 && h.Kind != events.HandlerKind_physics.String(): // A body needs no description.
			part.WhyNot = "the handler finds no target"
		}
		parts = append(parts, part)
	}
	return parts
}
