package world

import (
	"github.com/coppice/coppice/events"
)

// A placed actor that play takes to another level is a visitor there (M2). It then has two records:
//
//	where it is   all that differs, and Home, the level whose design still describes it
//	at home       an absence: Destroyed, and MovedTo, the level that it is in
//
// The absence keeps the design from bringing the actor forth a second time, and is what the home's areas reset.
// The invariant: no visitor is without its absence. So a visitor's record is written last and dropped first.
// An absence without a visitor, as between those two facts, counts as a destroyed actor.

// IsVisitor reports whether the record is that of a placed actor outside its home. A nil record isn't.
func (a *Actor) IsVisitor() bool { return a != nil && a.State.Home != "" }

// IsAbsence reports whether the record stands in for an actor that has moved away. A nil record doesn't.
func (a *Actor) IsAbsence() bool { return a != nil && a.State.MovedTo != "" }

// IsUndesigned reports whether play brought the actor into its level, so that it is gone without its record.
func (a *Actor) IsUndesigned() bool { return a != nil && (a.State.Spawned || a.IsVisitor()) }

// IsAtHome reports whether the record, which may be nil, is that of a placed actor in its own level.
func (a *Actor) IsAtHome() bool { return !a.IsUndesigned() && !a.IsAbsence() }

// Absence returns the record that an actor's home has while it is in another level.
func Absence(seq uint64, name, movedTo string) *Actor {
	return &Actor{Seq: seq, State: &events.ActorState{Actor: name, Destroyed: true, MovedTo: movedTo}}
}

// Actor returns an actor's record, or nil.
func (l *Level) Actor(name string) *Actor { return l.Actors.At(Name(name)) }

// HasVisitors reports whether any of the level's actors goes by another level's design.
func (l *Level) HasVisitors() bool { return l.visitors > 0 }

// DesignLevel returns the level whose design describes an actor that has a record, which may be nil, in level.
func DesignLevel(level string, record *Actor) string {
	if record.IsVisitor() {
		return record.State.Home
	}
	return level
}

// Visitor returns where an actor is that has left its home, and its record there. That is nil for any other actor.
func (w *World) Visitor(home, name string) (level string, record *Actor) {
	absence := w.Level(home).Actor(name)
	if !absence.IsAbsence() {
		return "", nil
	}
	level = absence.State.MovedTo
	record = w.Level(level).Actor(name)
	if !record.IsVisitor() || record.State.Home != home {
		return "", nil
	}
	return level, record
}
