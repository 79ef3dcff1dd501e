package records

import (
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (a actors) restorers() map[undo.Kind]restorer { return map[undo.Kind]restorer{undo.Actor: a} }

func (actors) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, Actor: w.Level(site.Level).Actors.At(world.Name(site.Table.Actor))}
}

func (actors) content(h *undo.Holding) proto.Message {
	if h.Actor == nil {
		return nil
	}
	return Comparable(h.Actor.State)
}

// Comparable returns an actor's state less what a repair doesn't bring back to the last digit.
func Comparable(state *events.ActorState) *events.ActorState {
	if state.ExpiresAt == nil && !handlers.HasPlayheads(state.Engine) {
		return state
	}
	state = proto.CloneOf(state)
	state.ExpiresAt = nil
	// An as_of that was taken to play time and back may differ in its last digits.
	state.Engine = handlers.Retimed(state.Engine, func(asOf float64) float64 { return math.Round(asOf * 1e6) })
	return state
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

func (a actors) restore(r *Rollback, change *undo.Change) error {
	target := &change.Target
	now := a.holding(r.World, target.Site)
	if Same(&now, target) {
		return nil
	}
	actor, err := r.World.FindActor(target.Level, target.Table.Actor)
	if err != nil {
		return err
	}
	if target.Actor == nil {
		return r.log(target.Level, actorReset(actor))
	}
	state := proto.CloneOf(target.Actor.State)
	state.Engine = handlers.Shifted(state.Engine, r.World.TimeAway(target.Level)) // A fact's as_of is play time.
	state.ExpiresAt = r.expiry(actor.State(), state)
	e := &events.ActorRestored{State: state, Origin: target.Actor.Origin}
	e.At = world.LiveActor{Design: actor.Design, Record: target.Actor}.At()
	if e.Origin&undo.Foreign != 0 {
		e.Origin = r.World.Seq + 1
	}
	return r.log(target.Level, kinds.ActorRestored.New(e))
}

// actorReset returns the fact that takes an actor's record away.
func actorReset(actor world.LiveActor) *events.Event {
	state := actor.State()
	entry := &events.UndoneActor{
		Actor: actor.Name, Undoes: actor.Record.Seq, Spawned: state.Spawned, Destroyed: state.Destroyed, At: actor.Home(),
	}
	return kinds.ActorsReset.New(&events.ActorsReset{Cause: events.Cause_rollback, Actors: []*events.UndoneActor{entry}})
}

// parentsFirst orders changes so that a watcher meets no child before its parent.
func parentsFirst(changes []undo.Change) []undo.Change {
	bySite := map[undo.Site]int{}
	for i := range changes {
		if changes[i].Target.Actor != nil {
			bySite[changes[i].Target.Site] = i
		}
	}
	ordered := make([]undo.Change, 0, len(changes))
	placed := make([]bool, len(changes))
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		if target := &changes[i].Target; target.Actor != nil {
			if parent, planned := bySite[undo.ActorSite(target.Level, target.Actor.State.GetParent())]; planned {
				place(parent)
			}
		}
		ordered = append(ordered, changes[i])
	}
	for i := range changes {
		place(i)
	}
	return ordered
}
