// Package actors decides and folds what play does to placed and spawned actors (C1, C2, V5).
package actors

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/engine"
	"github.com/coppice/coppice/internal/geom"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// Spawn decides an actor_spawned.
func Spawn(t *turn.Turn, e *events.ActorSpawned) error {
	if !tracked(t) || !finite(t, e.At, e.Rotation, e.Scale, e.Values) {
		return nil
	}
	if slices.Contains(e.Tags, engine.SequencerTag) {
		return t.Skip(events.NotTracked, "%q has the tag %s: its sequence makes it again, so it never saves; send nothing for it", e.Actor, engine.SequencerTag)
	}
	actor, err := t.World.FindActor(t.Event.Level, e.Actor)
	if err != nil {
		return err
	}
	if actor.Design != nil {
		return t.Skip(events.ActorExists, "%s has an actor %q already; give each spawned actor a name of its own, and spawn none that a load has made",
			t.Event.Level, e.Actor)
	}
	if !HasRoom(t, actor) || !admitsValues(t, e.Values) {
		return nil
	}
	return keepIfMayAdopt(t, e.Actor, e.Parent)
}

// Change decides an actor_changed.
func Change(t *turn.Turn, e *events.ActorChanged) error {
	if !finite(t, e.To, e.Rotation, e.Scale, e.Values) {
		return nil
	}
	actor, ok, err := Standing(t, e.Actor)
	if !ok || !HasRoom(t, actor) || !admitsValues(t, world.Values(actor.State().GetValues()).With(e.Values)) {
		return err
	}
	e.At = actor.At()
	return keepIfMayAdopt(t, e.Actor, e.GetParent())
}

// Destroy decides an actor_destroyed.
func Destroy(t *turn.Turn, e *events.ActorDestroyed) error {
	actor, ok, err := Standing(t, e.Actor)
	if !ok || !HasRoom(t, actor) {
		return err
	}
	return destroy(t, actor, map[string]bool{})
}

// destroy logs the end of what is attached to an actor, and then its own.
func destroy(t *turn.Turn, actor world.LiveActor, doomed map[string]bool) error {
	level := t.Event.Level
	doomed[actor.Name] = true
	attached, err := t.World.AttachedTo(level, actor.Name)
	if err != nil {
		return err
	}
	for _, name := range attached.Children {
		child, err := t.World.FindActor(level, name)
		if err == nil && !doomed[name] && child.Design != nil && !child.State().GetDestroyed() {
			err = destroy(t, child, doomed)
		}
		if err != nil {
			return err
		}
	}
	state := t.World.Level(level)
	areas := slices.DeleteFunc(attached.Areas, func(name string) bool { return state.Area(name).Removed })
	triggers := slices.DeleteFunc(attached.Triggers, func(name string) bool { return state.Trigger(name).Removed })
	for _, removal := range ToolRemovals(areas, triggers) {
		fact := t.Derive()
		fact.Body = removal.Body
		if err := t.Log(fact); err != nil {
			return err
		}
	}
	fact := t.Derive()
	fact.Body = &events.Event_ActorDestroyed{ActorDestroyed: &events.ActorDestroyed{Actor: actor.Name, Spawned: actor.State().GetSpawned(), At: actor.At()}}
	return t.Log(fact)
}

// ToolRemovals returns the facts, still without a level, that end some areas and triggers.
func ToolRemovals(areas, triggers []string) []*events.Event {
	var facts []*events.Event
	for _, name := range areas {
		facts = append(facts, &events.Event{Body: &events.Event_AreaRemoved{AreaRemoved: &events.AreaRemoved{Name: name}}})
	}
	for _, name := range triggers {
		facts = append(facts, &events.Event{Body: &events.Event_TriggerRemoved{TriggerRemoved: &events.TriggerRemoved{Trigger: name}}})
	}
	return facts
}

// Standing returns an actor that an event can act on. It reports false, with the issue given, if there is none.
func Standing(t *turn.Turn, name string) (actor world.LiveActor, ok bool, err error) {
	if !tracked(t) {
		return actor, false, nil
	}
	switch actor, err = t.World.FindActor(t.Event.Level, name); {
	case err != nil:
	case actor.Design == nil:
		_ = t.Skip(events.ActorNotFound, "%s has no actor %q, designed or spawned; it may be gone already, so grant nothing for it", t.Event.Level, name)
	case actor.State().GetDestroyed():
		_ = t.Skip(events.AlreadyRemoved, "actor %q is already destroyed; grant nothing for it", name)
	default:
		ok = true
	}
	return actor, ok, err
}

func tracked(t *turn.Turn) bool {
	if !t.World.Rules.SavesActors() {
		_ = t.Skip(events.NotTracked, "actors don't save: save_actors is off; turn it on")
	}
	return t.World.Rules.SavesActors()
}

// HasRoom reports whether the world can hold a record of the actor, and gives the issue if not.
func HasRoom(t *turn.Turn, actor world.LiveActor) bool {
	full := actor.Record == nil && t.World.Counts.Actors >= events.MaxActors
	if full {
		_ = t.Skip(events.TooManyActors, "the world has records of %d actors; destroy spawned ones that are done, or let areas reset them", events.MaxActors)
	}
	return !full
}

func keepIfMayAdopt(t *turn.Turn, name, parent string) error {
	if parent == "" {
		return t.Keep()
	}
	line, err := t.World.Lineage(t.Event.Level, parent)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(line, func(ancestor world.LiveActor) bool { return ancestor.Name == name }):
		return t.Skip(events.OwnAncestor, "%q would be its own ancestor through %q; detach that one first", name, parent)
	case line[0].Design == nil || line[0].State().GetDestroyed():
		return t.Skip(events.ActorNotFound, "the parent %q is not in %s; spawn it first", parent, t.Event.Level)
	default:
		return t.Keep()
	}
}

func admitsValues(t *turn.Turn, values world.Values) bool {
	fits := len(values) <= events.MaxActorValues && (&events.ActorState{Values: values}).SizeVT() <= events.MaxEventBytes/2
	if !fits {
		_ = t.Skip(events.TooManyValues, "the actor would have more than %d named values, or %d bytes of them; keep fewer",
			events.MaxActorValues, events.MaxEventBytes/2)
	}
	return fits
}

func finite(t *turn.Turn, at []float64, rotation, scale []float32, values world.Values) bool {
	ok := geom.Finite(at...) && geom.Finite(rotation...) && geom.Finite(scale...) && turn.FiniteValues(values)
	if !ok {
		_ = t.SkipNotFinite()
	}
	return ok
}

// Reset decides an actors_reset: an entry counts only if its record is still the one that the compactor saw.
func Reset(t *turn.Turn, e *events.ActorsReset) error {
	level, seen := t.World.Level(t.Event.Level), map[string]bool{}
	e.Actors = slices.DeleteFunc(e.Actors, func(u *events.UndoneActor) bool {
		record := level.Actors.At(world.Name(u.Actor))
		stale := seen[u.Actor] || record == nil || record.Seq != u.Undoes
		seen[u.Actor] = true
		return stale
	})
	if len(e.Actors) == 0 {
		return nil
	}
	return t.Keep()
}

// Drop decides a records_dropped (V5).
func Drop(t *turn.Turn, e *events.RecordsDropped) error {
	level := t.World.Level(t.Event.Level)
	record := level.Actors.At(world.Name(e.Actor))
	recorded := record != nil && (e.Component == "" || engine.HasComponent(record.State.Engine, e.Component))
	if !recorded && len(level.TableIDs(e.Actor, e.Component)) == 0 {
		return t.Skip(events.NothingRecorded, "%s holds no record under that name; `coppice show` lists those that it has", t.Event.Level)
	}
	return t.Keep()
}
