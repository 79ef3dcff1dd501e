package actors

import (
	"maps"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
)

// Spawned folds an actor_spawned.
func Spawned(w *world.World, designs *design.Library, level string, e *events.ActorSpawned) error {
	state := &events.ActorState{
		Actor: e.Actor, Spawned: true, Class: e.Class, Tags: e.Tags, Design: e.Staged,
		At: e.At, Rotation: e.Rotation, Scale: e.Scale, Values: world.Values(nil).With(e.Values), HeldBy: e.HeldBy,
	}
	if e.Parent != "" {
		state.Parent = &e.Parent
	}
	record, err := world.NewActor(w.Seq, state, designs)
	if err != nil {
		return err
	}
	// What an earlier actor of this name left unmatched is not this one's.
	w.DropTablesOf(level, e.Actor, "")
	w.SetActor(level, e.Actor, record)
	return nil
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

// Changed folds an actor_changed. What is as designed again leaves the record (C1).
func Changed(w *world.World, level string, e *events.ActorChanged) error {
	return Edit(w, level, e.Actor, func(state *events.ActorState, designed *events.Actor) {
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
			if state.Parent = e.Parent; *e.Parent == designed.GetParent() {
				state.Parent = nil
			}
		}
		if e.HeldBy != nil {
			state.HeldBy = *e.HeldBy
		}
		state.Values = world.Values(state.Values).With(e.Values)
		maps.DeleteFunc(state.Values, func(name string, value *structpb.Value) bool {
			return e.Values[name] != nil && proto.Equal(value, designed.GetValues()[name])
		})
	})
}

// Destroyed folds an actor_destroyed.
func Destroyed(w *world.World, level string, e *events.ActorDestroyed) {
	if e.Spawned {
		forget(w, level, e.Actor)
		return
	}
	w.SetActor(level, e.Actor, &world.Actor{Seq: w.Seq, State: &events.ActorState{Actor: e.Actor, Destroyed: true}})
}

// forget drops an actor's record. A spawned actor takes its components with it;
// a placed one's instances count by their own places (A3).
func forget(w *world.World, level, name string) {
	if record := w.Level(level).Actors.At(world.Name(name)); record != nil && record.State.Spawned {
		w.DropTablesOf(level, name, "")
	}
	w.SetActor(level, name, nil)
}

// WereReset folds an actors_reset.
func WereReset(w *world.World, level string, e *events.ActorsReset) {
	for _, actor := range e.Actors {
		forget(w, level, actor.Actor)
	}
}

// Dropped folds a records_dropped.
func Dropped(w *world.World, level string, e *events.RecordsDropped) error {
	w.DropTablesOf(level, e.Actor, e.Component)
	if e.Component != "" {
		return dropEngineComponent(w, level, e)
	}
	w.SetActor(level, e.Actor, nil)
	attached, err := w.AttachedTo(level, e.Actor)
	for _, area := range attached.Areas {
		w.SetArea(level, area, world.Area{})
	}
	for _, trigger := range attached.Triggers {
		w.SetTrigger(level, trigger, world.Trigger{})
	}
	return err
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
