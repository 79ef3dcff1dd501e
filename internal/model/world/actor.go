package world

import (
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
)

// Actor is how one actor differs from the design (C1). It is replaced rather than changed.
type Actor struct {
	// Seq is the event that last wrote it.
	Seq   uint64
	State *events.ActorState
	// Design is set for a spawned actor: its class and tags, and what it brought (I9).
	Design *design.Actor
	// Origin is the seq that spawned the actor. It is 0 for one from a fork or from the first release.
	Origin uint64

	// place is a spawned actor's key in its level's index.
	place Key
}

// NewActor returns the record of a state, with the design that a spawned actor brought.
func NewActor(seq uint64, state *events.ActorState, designs *design.Library) (*Actor, error) {
	actor := &Actor{Seq: seq, State: state}
	if !state.Spawned {
		return actor, nil
	}
	var brought *design.Actor
	if state.Design != "" {
		staged, err := designs.Level(design.ParseHash(state.Design))
		if err != nil {
			return nil, err
		}
		brought = staged.Actors[0]
	}
	actor.Design = brought.SpawnedAs(state)
	return actor, nil
}

// Clone returns a copy of the record whose state is the caller's to change.
func (a *Actor) Clone() *Actor {
	copied := *a
	copied.State = proto.CloneOf(a.State)
	return &copied
}

// WithEngine returns a copy of the record with another engine state, and the same seq.
func (a *Actor) WithEngine(state *events.EngineState) *Actor {
	changed := a.Clone()
	changed.State.Engine = state
	return changed
}

// Differs reports whether the record says anything but the actor's name.
func (a *Actor) Differs() bool {
	return a.State.SizeVT() > (&events.ActorState{Actor: a.State.Actor}).SizeVT()
}

// SetActor replaces an actor's record. nil, or a state without differences, deletes it (I1).
func (w *World) SetActor(levelName, name string, actor *Actor) {
	// It may come from the time of another design.
	if actor != nil && (actor.State.Engine != nil || !actor.State.Spawned && !actor.State.Destroyed) {
		w.MarkUnpruned(levelName)
	}
	w.UpdateActor(levelName, name, actor)
}

// UpdateActor is [World.SetActor] for a record made from the present one under today's design, which gives a save nothing new to check.
func (w *World) UpdateActor(levelName, name string, actor *Actor) {
	level := w.EditLevel(levelName)
	level.ActorsWritten, level.Changed = w.Seq, w.Seq
	if old, ok := cow.Delete(&level.Actors, w.Owner, Name(name)); ok {
		w.Counts.Actors--
		if old.IsVisitor() {
			level.visitors--
		}
		if old.State.Spawned {
			cow.Delete(&level.spawned, w.Owner, old.place)
		}
		w.unindex(level, Attachment{old.State.GetParent(), Child, name})
	}
	if actor == nil || !actor.Differs() {
		return
	}
	record := *actor
	if record.State.Spawned {
		at := geom.At(record.State.At)
		record.place = KeyOf(at, LowestFreeNth(level.spawned, at))
		cow.Set(&level.spawned, w.Owner, record.place, name)
	}
	w.index(level, Attachment{record.State.GetParent(), Child, name})
	cow.Set(&level.Actors, w.Owner, Name(name), &record)
	w.Counts.Actors++
	if record.IsVisitor() {
		level.visitors++
	}
}

// SpawnedWithin yields the names of the spawned actors inside b.
func (l *Level) SpawnedWithin(b geom.Bounds) iter.Seq2[Key, string] { return Within(l.spawned, b) }

// LiveActor is an actor as the design and play together have it.
type LiveActor struct {
	Name string
	// Design is nil if the actor is neither designed nor spawned, and Record if it is as designed.
	Design *design.Actor
	Record *Actor
}

// FindActor looks an actor up.
func (w *World) FindActor(level, name string) (LiveActor, error) {
	return w.ActorWith(level, name, w.Level(level).Actors.At(Name(name)))
}

// ActorWith returns an actor as it would be with a record, which may be nil.
func (w *World) ActorWith(level, name string, record *Actor) (LiveActor, error) {
	actor := LiveActor{Name: name, Record: record}
	if actor.State().GetSpawned() {
		actor.Design = actor.Record.Design
		return actor, nil
	}
	designed, err := w.Manifest.Level(DesignLevel(level, record))
	actor.Design = designed.Actor(name)
	return actor, err
}

// State returns what differs, or nil.
func (a LiveActor) State() *events.ActorState {
	if a.Record == nil {
		return nil
	}
	return a.Record.State
}

// Stands reports whether the actor is there: designed or spawned, and not destroyed.
func (a LiveActor) Stands() bool { return a.Design != nil && !a.State().GetDestroyed() }

// Described returns the actor's class, tags and designed values, or nil.
func (a LiveActor) Described() *events.Actor {
	if a.Design == nil {
		return nil
	}
	return a.Design.Described
}

// Parent returns the name of the actor's parent, or "".
func (a LiveActor) Parent() string {
	if state := a.State(); state != nil && state.Parent != nil {
		return *state.Parent
	}
	return a.designedParent()
}

// designedParent is empty for a visitor, since the design speaks of another level's actors.
func (a LiveActor) designedParent() string {
	if a.Record.IsVisitor() {
		return ""
	}
	return a.Described().GetParent()
}

// IsAttached reports whether it was play, not the design, that gave the actor its parent or took it away (C2).
func (a LiveActor) IsAttached() bool {
	return a.Record.IsUndesigned() || a.Record != nil && a.Record.State.Parent != nil
}

// At returns where the actor is now. It is empty for one without a place.
func (a LiveActor) At() []float64 {
	if at := a.State().GetAt(); len(at) > 0 {
		return at
	}
	return a.Described().GetAt()
}

// Home returns the place by which areas count the actor: a placed one's design
// place, and a spawned one's saved place (A4).
func (a LiveActor) Home() []float64 {
	if a.State().GetSpawned() {
		return a.State().At
	}
	return a.Described().GetAt()
}

// Lineage returns an actor and its ancestors, nearest first. It stops at a loop,
// which an update can make of parents that were each sound when they were set.
func (w *World) Lineage(level, name string) ([]LiveActor, error) {
	var line []LiveActor
	for seen := map[string]bool{"": true}; !seen[name]; name = line[len(line)-1].Parent() {
		actor, err := w.FindActor(level, name)
		if err != nil {
			return nil, err
		}
		line, seen[name] = append(line, actor), true
	}
	return line, nil
}

// Descends reports whether an actor is another, or one of its descendants.
func (w *World) Descends(level, actor, from string) (bool, error) {
	// Most actors that get a parent have no children. Walking up each time would make a long chain cost its square.
	attached, err := w.AttachedTo(level, from)
	if err != nil || len(attached.Children) == 0 {
		return actor == from, err
	}
	line, err := w.Lineage(level, actor)
	return slices.ContainsFunc(line, func(ancestor LiveActor) bool { return ancestor.Name == from }), err
}

// DropTablesOf deletes the records of an actor's components or, if component is set, of that one.
func (w *World) DropTablesOf(level, actor, component string) {
	for _, id := range w.Level(level).TableIDs(actor, component) {
		w.SetTable(level, id, nil)
	}
}

// TableIDs lists the tables of an actor's components or, if component is set, of that one.
func (l *Level) TableIDs(actor, component string) []TableID {
	var ids []TableID
	for id := range l.Tables.From(TableID{Actor: actor, Component: component}) {
		if id.Actor != actor || component != "" && id.Component != component {
			break
		}
		ids = append(ids, id)
	}
	return ids
}
