package records

import (
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (a actors) restorer() restorer { return a }

func (actors) siteKind() undo.Kind { return undo.Actor }

func (actors) writes(fact *events.Event, touched kinds.Touch) []Write {
	writes := kinds.Of(fact).Writes
	if touched.Actor == "" || writes != traits.Writes_actor && writes != traits.Writes_game_record {
		return nil
	}
	write := writeInPlace(undo.ActorSite(fact.Level, touched.Actor))
	if move := fact.GetActorMoved(); move != nil {
		write.After.Level = move.ToLevel
	}
	return []Write{write}
}

func (actors) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, Actor: w.Level(site.Level).Actors.At(world.Name(site.Table.Actor))}
}

func (actors) content(h *undo.Holding) proto.Message {
	if h.Actor == nil {
		return nil
	}
	record := withoutExpiry(h.Actor)
	if !handlers.HasPlayheads(record.State.Engine) {
		return record.State
	}
	// An as_of that a rollback took to play time and back may differ in its last digits.
	inMicroseconds := func(asOf float64) float64 { return math.Round(asOf * 1e6) }
	return record.WithEngine(handlers.Retimed(record.State.Engine, inMicroseconds)).State
}

func (actors) standing(h, other *undo.Holding) events.Standing_Value {
	switch {
	case h.Actor == nil && other.IsSpawned():
		return events.Standing_gone
	case h.Actor == nil:
		return events.Standing_as_designed
	case h.IsSpawned():
		return events.Standing_added
	case h.Actor.State.Destroyed:
		return events.Standing_removed
	default:
		return events.Standing_changed
	}
}

func (actors) describe(w *world.World, change *undo.Change, entry *events.RollbackEntry) error {
	actor, err := w.FindActor(change.Now.Level, change.Now.Table.Actor)
	entry.Actor = actor.Name
	if change.Moves() {
		entry.ToLevel = change.Target.Level
	}
	entry.At = actor.At()
	if len(entry.At) == 0 && change.Target.Actor != nil {
		entry.At = change.Target.Actor.State.At
	}
	return err
}

// restore gives an actor its earlier record. Its areas and triggers go or return with it.
func (actors) restore(r *Rollback, change *undo.Change) error {
	if change.Moves() {
		return r.revive(change)
	}
	level, target := change.Now.Level, change.Target.Actor
	actor, err := r.World.FindActor(level, change.Now.Table.Actor)
	if err != nil {
		return err
	}
	fact := actorFact(actor, target)
	if state := fact.GetActorRestored().GetState(); state != nil { // A fact's as_of is play time.
		state.Engine = handlers.Shifted(state.Engine, r.World.TimeAway(level))
	}
	ends := target == nil && actor.State().GetSpawned() || target != nil && target.State.Destroyed
	if ends {
		attached, err := r.World.AttachedTo(level, actor.Name)
		if err != nil {
			return err
		}
		return r.log(level, append(ToolRemovals(attached.Areas, attached.Triggers), fact)...)
	}
	if err := r.log(level, fact); err != nil {
		return err
	}
	return restoreCarried(r, level, actor.Name, change.Target.Tools)
}

// actorFact returns the fact that gives an actor a record or, for nil, takes its record away.
func actorFact(actor world.LiveActor, target *world.Actor) *events.Event {
	if target == nil {
		now := actor.Record
		entry := &events.UndoneActor{
			Actor: actor.Name, Undoes: now.Seq, Spawned: now.State.Spawned, Destroyed: now.State.Destroyed, At: actor.Home(),
		}
		return kinds.ActorsReset.New(&events.ActorsReset{Cause: events.Cause_rollback, Actors: []*events.UndoneActor{entry}})
	}
	state := proto.CloneOf(target.State)
	state.Actor = actor.Name // It may have been renamed since.
	at := world.LiveActor{Design: actor.Design, Record: target}.At()
	return kinds.ActorRestored.New(&events.ActorRestored{State: state, At: at})
}

// restoreCarried brings back those of some areas and triggers that the actor carried.
func restoreCarried(r *Rollback, level, actor string, tools []undo.Tool) error {
	designed, err := r.World.Manifest.Level(level)
	if err != nil {
		return err
	}
	for _, tool := range tools {
		restore := areas{}.restoreCarried
		if tool.IsTrigger {
			restore = triggers{}.restoreCarried
		}
		if err := r.log(level, restore(r.World.Level(level), designed, actor, tool)...); err != nil {
			return err
		}
	}
	return nil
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

// detachStrays detaches the children of the actors that a rollback has ended, and
// those that it has restored to a parent which went after the preview (C3).
func detachStrays(r *Rollback, changes []undo.Change) error {
	for i := range changes {
		site := changes[i].Now.Site
		if site.Kind != undo.Actor {
			continue
		}
		if err := r.detachChildren(site.Level, site.Table.Actor); err != nil {
			return err
		}
		if err := detachIfStray(r, site.Level, site.Table.Actor); err != nil {
			return err
		}
	}
	return nil
}

func detachIfStray(r *Rollback, level, name string) error {
	actor, err := r.World.FindActor(level, name)
	if err != nil {
		return err
	}
	stray, err := r.World.IsStray(level, world.Attachment{Owner: actor.State().GetParent(), Kind: world.Child})
	if err != nil || !stray {
		return err
	}
	return r.log(level, kinds.ActorChanged.New(&events.ActorChanged{Actor: name, Parent: new(""), At: actor.At()}))
}
