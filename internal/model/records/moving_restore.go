package records

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A rollback takes an actor back to another level by moving it, as play would. It never ends it in one level
// and makes it in the other, so there is one of it whichever of a plan's changes are left alone (M7).
// Moves come last, since the plan names each instance by the level that it is in now.

// revive has an actor that is to move stand first, if it is gone or destroyed.
func (r *Rollback) revive(change *undo.Change) error {
	now := change.Now.Actor
	stands := now != nil && !now.State.Destroyed || now == nil && !change.Target.IsSpawned()
	if stands {
		return nil
	}
	here := undo.Change{Now: change.Now, Target: change.Target}
	here.Target.Site = change.Now.Site
	if !change.Target.IsSpawned() {
		state := &events.ActorState{Actor: change.Now.Table.Actor, Home: now.State.Home}
		here.Target.Actor = &world.Actor{State: state}
	}
	return actors{}.restore(r, &here)
}

// relocate carries out the changes that take an actor to another level.
func (r *Rollback) relocate(changes []undo.Change) error {
	var moves []*events.Event
	for i := range changes {
		if !changes[i].Moves() {
			if err := r.announceVisitor(&changes[i].Target); err != nil {
				return err
			}
			continue
		}
		move, err := r.moveBack(&changes[i])
		if err != nil {
			return err
		}
		if move != nil {
			moves = append(moves, move)
		}
	}
	// Children that the plan doesn't move come along, once it is known which those are.
	for i := 0; i < len(moves); i++ {
		followers, err := r.bringChildren(moves[i].Level, moves[i].GetActorMoved())
		if err != nil {
			return err
		}
		moves = append(moves, followers...)
	}
	for _, fact := range moves {
		move := fact.GetActorMoved()
		if err := r.detachChildren(fact.Level, move.Actor); err != nil {
			return err
		}
		if err := detachIfStray(r, move.ToLevel, move.Actor); err != nil {
			return err
		}
		if err := r.log("", MoveNotices(fact.Level, move)...); err != nil {
			return err
		}
	}
	return nil
}

// announceVisitor follows a visitor's actor_restored, which says only how it differs from another level's design (M6).
func (r *Rollback) announceVisitor(restored *undo.Holding) error {
	if !restored.Actor.IsVisitor() {
		return nil
	}
	return r.log("", notice(restored.Level, restored.Table.Actor, "moved from "+restored.Actor.State.Home))
}

// moveBack moves an actor and gives it its earlier record. It returns the move, or nil if a name is taken there.
func (r *Rollback) moveBack(change *undo.Change) (*events.Event, error) {
	level, toLevel, name := change.Now.Level, change.Target.Level, change.Now.Table.Actor
	actor, err := r.World.FindActor(level, name)
	if err != nil {
		return nil, err
	}
	earlier := world.LiveActor{Design: actor.Design, Record: change.Target.Actor}
	fact, err := r.moveIfAdmitted(level, actor, MoveOf(actor, level, toLevel, earlier.At()))
	if fact == nil {
		return nil, err
	}
	arrived := undo.Change{Now: HoldingAt(r.World, change.Target.Site), Target: change.Target}
	if Same(&arrived.Now, &arrived.Target) {
		return fact, nil
	}
	arrived.Target.Tools = nil // They have come with it.
	return fact, actors{}.restore(r, &arrived)
}

func (r *Rollback) moveIfAdmitted(level string, actor world.LiveActor, move *events.ActorMoved) (*events.Event, error) {
	code, why, err := WhyNotAdmitted(r.World, level, actor, move.ToLevel)
	if err != nil {
		return nil, err
	}
	if code != "" {
		r.Warn(code, "%q stays in %s, since %s", actor.Name, level, why)
		return nil, nil
	}
	fact := kinds.ActorMoved.New(move)
	return fact, r.log(level, fact)
}

// bringChildren moves the children that an actor has left in a level, and returns those facts.
func (r *Rollback) bringChildren(level string, parent *events.ActorMoved) ([]*events.Event, error) {
	if !r.World.Level(level).Actor(parent.Actor).IsAbsence() && !r.World.Level(level).Holds(parent.Actor) {
		return nil, nil
	}
	attached, err := r.World.AttachedTo(level, parent.Actor)
	if err != nil {
		return nil, err
	}
	var facts []*events.Event
	for _, name := range attached.Children {
		child, err := r.World.FindActor(level, name)
		if err != nil {
			return nil, err
		}
		if !child.Stands() {
			continue
		}
		fact, err := r.moveIfAdmitted(level, child, MoveAlong(child, level, parent))
		if err != nil {
			return nil, err
		}
		if fact != nil {
			facts = append(facts, fact)
		}
	}
	return facts, nil
}

// DetachChildren logs the detaching of the children that an actor has left behind in a level (C3).
func DetachChildren(w *world.World, level, parent string, log func(*events.Event) error) error {
	r := &Rollback{World: w, Log: log}
	return r.detachChildren(level, parent)
}

func (r *Rollback) detachChildren(level, parent string) error {
	attached, err := r.World.AttachedTo(level, parent)
	if err != nil {
		return err
	}
	for _, name := range attached.Children {
		if err := detachIfStray(r, level, name); err != nil {
			return err
		}
	}
	return nil
}
