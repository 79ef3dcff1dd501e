package actors

import (
	"maps"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// foldSpawn folds an actor_spawned.
func foldSpawn(f batch.Fact, e *events.ActorSpawned) error {
	state := &events.ActorState{
		Actor: e.Actor, Spawned: true, Class: e.Class, BaseClasses: e.BaseClasses, Tags: e.Tags, Design: e.Staged,
		At: e.At, Rotation: e.Rotation, Scale: e.Scale, Values: world.Values(nil).With(e.Values), HeldBy: e.HeldBy,
		ExpiresAfter: e.ExpiresAfter, ExpiresAt: e.ExpiresAt,
	}
	if e.Parent != "" {
		state.Parent = &e.Parent
	}
	record, err := world.NewActor(f.World.Seq, state, f.Source.Designs())
	if err != nil {
		return err
	}
	record.Origin = e.Origin
	// What an earlier actor of this name left unmatched is not this one's.
	f.World.DropTablesOf(f.Level, e.Actor, "")
	f.World.SetActor(f.Level, e.Actor, record)
	if !e.Detaches {
		return nil
	}
	return f.World.DetachFrom(f.Level, e.Actor)
}

// Edit lets change work on a copy of an actor's state, and makes that its record.
func Edit(w *world.World, level, name string, change func(state *events.ActorState, designed *events.Actor)) error {
	actor, err := w.FindActor(level, name)
	if err != nil {
		return err
	}
	record := world.Actor{State: &events.ActorState{Actor: name}}
	if actor.Record != nil {
		record = *actor.Record
		record.State = proto.CloneOf(record.State)
	}
	record.Seq = w.Seq
	change(record.State, actor.Described())
	w.UpdateActor(level, name, &record)
	return nil
}

// foldChange folds an actor_changed. What is as designed again leaves the record (C1).
func foldChange(f batch.Fact, e *events.ActorChanged) error {
	err := Edit(f.World, f.Level, e.Actor, func(state *events.ActorState, designed *events.Actor) {
		if len(e.To) > 0 {
			if state.At = e.To; world.SamePlace(e.To, designed.GetAt()) {
				state.At = nil
			}
		}
		if len(e.Rotation) > 0 {
			if state.Rotation = e.Rotation; world.SameRotation(e.Rotation, designed.GetRotation()) {
				state.Rotation = nil
			}
		}
		if len(e.Scale) > 0 {
			if state.Scale = e.Scale; world.SameScale(e.Scale, designed.GetScale()) {
				state.Scale = nil
			}
		}
		if e.Parent != nil {
			records.SetParent(state, designed, *e.Parent)
		}
		if e.HeldBy != nil {
			state.HeldBy = *e.HeldBy
		}
		state.Values = world.Values(state.Values).With(e.Values)
		maps.DeleteFunc(state.Values, func(name string, value *structpb.Value) bool {
			return e.Values[name] != nil && proto.Equal(value, designed.GetValues()[name])
		})
	})
	if err != nil || len(e.To)+len(e.Rotation) == 0 {
		return err
	}
	return f.World.Carry(f.Level, e.Actor)
}

// foldDestruction folds an actor_destroyed.
func foldDestruction(f batch.Fact, e *events.ActorDestroyed) error {
	record := f.World.Level(f.Level).Actor(e.Actor)
	if e.Spawned && !record.IsVisitor() { // A visitor counts as spawned only to its level's watchers.
		forget(f.World, f.Level, e.Actor)
		return nil
	}
	state := &events.ActorState{Actor: e.Actor, Destroyed: true}
	if record.IsVisitor() {
		state.Home = record.State.Home
	}
	f.World.SetActor(f.Level, e.Actor, &world.Actor{Seq: f.World.Seq, State: state})
	return nil
}

// forget drops an actor's record. A spawned actor or a visitor takes its components with it;
// a placed one's instances count by their own places (A3).
func forget(w *world.World, level, name string) {
	if w.Level(level).Actor(name).IsUndesigned() {
		w.DropTablesOf(level, name, "")
	}
	w.SetActor(level, name, nil)
}

// foldReset folds an actors_reset.
func foldReset(f batch.Fact, e *events.ActorsReset) error {
	for _, actor := range e.Actors {
		isGone := f.World.Level(f.Level).Actor(actor.Actor).IsUndesigned()
		forget(f.World, f.Level, actor.Actor)
		var err error
		switch {
		case isGone && e.Detaches:
			err = f.World.DetachFrom(f.Level, actor.Actor)
		case e.Cause == events.Cause_rollback:
			err = f.World.Carry(f.Level, actor.Actor)
		default:
			// An area that outlasts its carrier's reset goes on guarding the same ground.
			f.World.LeaveBehind(f.Level, actor.Actor)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// foldDrop folds a records_dropped.
func foldDrop(f batch.Fact, e *events.RecordsDropped) error {
	if e.Moved {
		return nil
	}
	f.World.DropTablesOf(f.Level, e.Actor, e.Component)
	if e.Component != "" {
		return dropEngineComponent(f.World, f.Level, e)
	}
	f.World.SetActor(f.Level, e.Actor, nil)
	attached, err := f.World.AttachedTo(f.Level, e.Actor)
	for _, area := range attached.Areas {
		f.World.SetArea(f.Level, area, world.Area{})
	}
	for _, trigger := range attached.Triggers {
		f.World.SetTrigger(f.Level, trigger, world.Trigger{})
	}
	if err != nil || !e.Detaches {
		return err
	}
	return f.World.DetachFrom(f.Level, e.Actor)
}

func dropEngineComponent(w *world.World, level string, e *events.RecordsDropped) error {
	if record := w.Level(level).Actors.At(world.Name(e.Actor)); record == nil || !handlers.HasComponent(record.State.Engine, e.Component) {
		return nil
	}
	return Edit(w, level, e.Actor, func(state *events.ActorState, _ *events.Actor) {
		if handlers.DropComponent(state.Engine, e.Component); state.Engine.SizeVT() == 0 {
			state.Engine = nil
		}
	})
}
