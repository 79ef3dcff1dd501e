// Package actors decides and folds what play does to placed and spawned actors (C1, C2, V5).
package actors

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ActorSpawned, batch.Rule[*events.ActorSpawned]{Decide: spawn, Fold: foldSpawn})
	batch.Register(kinds.ActorChanged, batch.Rule[*events.ActorChanged]{Decide: decideChange, Fold: foldChange})
	batch.Register(kinds.ActorDestroyed, batch.Rule[*events.ActorDestroyed]{
		Decide: decideDestruction,
		Fold:   foldDestruction,
	})
	batch.Register(kinds.ActorsReset, batch.Rule[*events.ActorsReset]{Decide: reset, Fold: foldReset})
	batch.Register(kinds.RecordsDropped, batch.Rule[*events.RecordsDropped]{Decide: drop, Fold: foldDrop})
}

// spawn decides an actor_spawned.
func spawn(b *batch.Batch, e *events.ActorSpawned) error {
	if !tracked(b) || !finite(b, e.At, e.Rotation, e.Scale, e.Values) {
		return nil
	}
	if slices.Contains(e.Tags, handlers.SequencerTag) {
		return b.Skip(events.NotTracked, "%q has the tag %s: its sequence makes it again, so it never saves; send nothing for it", e.Actor, handlers.SequencerTag)
	}
	actor, err := b.World.FindActor(b.Event.Level, e.Actor)
	if err != nil {
		return err
	}
	if actor.Design != nil || actor.Record.IsVisitor() || actor.Record.IsAbsence() {
		return b.Skip(events.ActorExists, "%s has an actor %q already; give each spawned actor a name of its own, and spawn none that a load has made",
			b.Event.Level, e.Actor)
	}
	if !HasRoom(b, actor) || !admitsValues(b, e.Values) {
		return nil
	}
	e.Detaches = b.World.Level(b.Event.Level).Holds(e.Actor)
	e.ExpiresAt = b.ExpiresAt(e.ExpiresAfter)
	e.Origin = b.World.Seq + 1
	return keepIfMayAdopt(b, e.Actor, e.Parent)
}

// decideChange decides an actor_changed.
func decideChange(b *batch.Batch, e *events.ActorChanged) error {
	if !finite(b, e.To, e.Rotation, e.Scale, e.Values) {
		return nil
	}
	actor, ok, err := Standing(b, e.Actor)
	if !ok || !resolveSums(b, actor, e) {
		return err
	}
	if !HasRoom(b, actor) || !admitsValues(b, world.Values(actor.State().GetValues()).With(e.Values)) {
		return nil
	}
	if !hasRoomForValues(b, actor, e.Values) {
		return nil
	}
	e.At = actor.At()
	return keepIfMayAdopt(b, e.Actor, e.GetParent())
}

// resolveSums reports whether there is a change to log. An event with nothing but conditions has none.
func resolveSums(b *batch.Batch, actor world.LiveActor, e *events.ActorChanged) bool {
	sums := batch.Sums{Values: &e.Values, Expect: &e.Expect, Add: e.Add}
	if sums.IsEmpty() {
		return true
	}
	now := world.Values(actor.Described().GetValues()).With(actor.State().GetValues())
	return b.Resolve(sums, actor.Name, now) && e.SizeVT() > (&events.ActorChanged{Actor: e.Actor}).SizeVT()
}

// decideDestruction decides an actor_destroyed.
func decideDestruction(b *batch.Batch, e *events.ActorDestroyed) error {
	actor, ok, err := Standing(b, e.Actor)
	if !ok || !HasRoom(b, actor) {
		return err
	}
	return destroy(b, actor, map[string]bool{})
}

// destroy logs the end of what is attached to an actor, and then its own.
func destroy(b *batch.Batch, actor world.LiveActor, doomed map[string]bool) error {
	level := b.Event.Level
	doomed[actor.Name] = true
	attached, err := b.World.AttachedTo(level, actor.Name)
	if err != nil {
		return err
	}
	for _, name := range attached.Children {
		if err := destroyChild(b, name, doomed); err != nil {
			return err
		}
	}
	state := b.World.Level(level)
	areas := slices.DeleteFunc(attached.Areas, func(name string) bool { return state.Area(name).Removed })
	triggers := slices.DeleteFunc(attached.Triggers, func(name string) bool { return state.Trigger(name).Removed })
	for _, removal := range records.ToolRemovals(areas, triggers) {
		fact := b.Derive()
		fact.Body = removal.Body
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	fact := b.Derive()
	kinds.ActorDestroyed.In(fact, &events.ActorDestroyed{
		Actor: actor.Name, Spawned: actor.Record.IsUndesigned(), At: actor.At(),
	})
	return b.Log(fact)
}

// destroyChild takes a child along with its parent. One that a player holds, or
// that has no design to be destroyed by, is detached instead (C3).
func destroyChild(b *batch.Batch, name string, doomed map[string]bool) error {
	child, err := b.World.FindActor(b.Event.Level, name)
	if err != nil || doomed[name] || child.State().GetDestroyed() {
		return err
	}
	if child.Design != nil && child.State().GetHeldBy() == "" {
		return destroy(b, child, doomed)
	}
	fact := b.Derive()
	kinds.ActorChanged.In(fact, &events.ActorChanged{Actor: name, Parent: new(""), At: child.At()})
	return b.Log(fact)
}

// Standing returns an actor that an event can act on. It reports false, with the issue given, if there is none.
func Standing(b *batch.Batch, name string) (actor world.LiveActor, ok bool, err error) {
	if !tracked(b) || IsAbsent(b, name) {
		return actor, false, nil
	}
	switch actor, err = b.World.FindActor(b.Event.Level, name); {
	case err != nil:
	case actor.Design == nil:
		_ = b.Skip(events.ActorNotFound, "%s has no actor %q, designed or spawned; it may have moved or be gone, so grant nothing for it", b.Event.Level, name)
	case actor.State().GetDestroyed():
		_ = b.Skip(events.AlreadyRemoved, "actor %q is already destroyed; grant nothing for it", name)
	default:
		ok = true
	}
	return actor, ok, err
}

func tracked(b *batch.Batch) bool {
	if !b.World.Rules.SavesActors() {
		_ = b.Skip(events.NotTracked, "actors don't save: save_actors is off; turn it on")
	}
	return b.World.Rules.SavesActors()
}

// HasRoom reports whether the world can hold a record of the actor, and gives the issue if not.
func HasRoom(b *batch.Batch, actor world.LiveActor) bool {
	full := actor.Record == nil && b.World.Counts.Actors >= events.MaxActors
	if full {
		skipTooManyActors(b)
	}
	return !full
}

func skipTooManyActors(b *batch.Batch) {
	_ = b.Skip(events.TooManyActors,
		"the world has records of %d actors; destroy spawned ones that are done, or let areas reset them",
		events.MaxActors)
}

func keepIfMayAdopt(b *batch.Batch, name, parentName string) error {
	if parentName == "" {
		return b.Keep()
	}
	loops, err := b.World.Descends(b.Event.Level, parentName, name)
	if err != nil {
		return err
	}
	parent, err := b.World.FindActor(b.Event.Level, parentName)
	switch {
	case err != nil:
		return err
	case loops:
		return b.Skip(events.OwnAncestor, "%q would be its own ancestor through %q; detach that one first", name, parentName)
	case !parent.Stands():
		return b.Skip(events.ActorNotFound, "the parent %q is not in %s; spawn it first", parentName, b.Event.Level)
	default:
		return b.Keep()
	}
}

func admitsValues(b *batch.Batch, values world.Values) bool {
	fits := len(values) <= events.MaxActorValues && (&events.ActorState{Values: values}).SizeVT() <= events.MaxEventBytes/2
	if !fits {
		_ = b.Skip(events.TooManyValues, "the actor would have more than %d named values, or %d bytes of them; keep fewer",
			events.MaxActorValues, events.MaxEventBytes/2)
	}
	return fits
}

func finite(b *batch.Batch, at []float64, rotation, scale []float32, values world.Values) bool {
	ok := geom.Finite(at...) && geom.Finite(rotation...) && geom.Finite(scale...) && batch.FiniteValues(values)
	if !ok {
		_ = b.SkipNotFinite()
		return false
	}
	b.WarnOfRounding(values)
	return true
}

// reset decides an actors_reset: an entry counts only if its record is still the one that the compactor saw.
func reset(b *batch.Batch, e *events.ActorsReset) error {
	if e.Cause == events.Cause_expiry {
		if err := expire(b, e); err != nil {
			return err
		}
	}
	level, seen := b.World.Level(b.Event.Level), map[string]bool{}
	e.Actors = slices.DeleteFunc(e.Actors, func(u *events.UndoneActor) bool {
		record := level.Actors.At(world.Name(u.Actor))
		stale := seen[u.Actor] || record == nil || record.Seq != u.Undoes
		seen[u.Actor] = true
		return stale
	})
	others, err := resetVisitors(b, e)
	if len(others) == 0 {
		return err
	}
	e.Actors = others
	level = b.World.Level(b.Event.Level)
	e.Detaches = slices.ContainsFunc(e.Actors, func(u *events.UndoneActor) bool {
		return level.SpawnedDesign(u.Actor) != nil && level.Holds(u.Actor)
	})
	return b.Keep()
}

// drop decides a records_dropped (V5).
func drop(b *batch.Batch, e *events.RecordsDropped) error {
	level := b.World.Level(b.Event.Level)
	record := level.Actors.At(world.Name(e.Actor))
	recorded := record != nil && (e.Component == "" || handlers.HasComponent(record.State.Engine, e.Component))
	if !recorded && len(level.TableIDs(e.Actor, e.Component)) == 0 {
		return b.Skip(events.NothingRecorded, "%s holds no record under that name; `coppice show` lists those that it has", b.Event.Level)
	}
	if e.Component == "" && visited(b.World, b.Event.Level, e.Actor) != "" {
		if err := bringHome(b, e.Actor, events.Cause_reset, ""); err != nil {
			return err
		}
	}
	e.Detaches = e.Component == "" && level.SpawnedDesign(e.Actor) != nil && level.Holds(e.Actor)
	return b.Keep()
}
