// Package support decides and folds what an operator does to a world: rollbacks, rewinds and forks.
package support

import (
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.RolledBack, batch.Rule[*events.RolledBack]{Fold: foldRollback})
	batch.Register(kinds.ActorRestored, batch.Rule[*events.ActorRestored]{Fold: foldActorRestored})
	batch.Register(kinds.ToolRestored, batch.Rule[*events.ToolRestored]{Fold: foldToolRestored})
	batch.Register(kinds.ListRestored, batch.Rule[*events.ListRestored]{Fold: foldListRestored})
}

// RollBack logs a rolled_back, and then the facts that carry out its plan. A thing that has been written
// since the plan was made is left alone, and so is all that stands or falls with it. If that is all, it logs nothing.
func RollBack(b *batch.Batch, plan *undo.Plan) error {
	changes, late := records.StillDue(b.World, plan)
	if len(late) > 0 {
		reportLate(b, late, len(changes) == 0)
	}
	if len(changes) == 0 {
		return nil
	}
	wholly, partly := plan.Undone(changes, late)
	if err := open(b, wholly, partly); err != nil {
		return err
	}
	rollback := records.Rollback{
		World: b.World, Designs: b.Source.Designs(), Log: b.Log, Warn: b.Warn, ExpiresAt: b.ExpiresAt,
		KeepsExpiry: b.Event.GetRolledBack().Undoes != "",
	}
	return rollback.Restore(changes)
}

func reportLate(b *batch.Batch, late []undo.Change, isAll bool) {
	const format = "%d things were changed after the preview and are left alone; preview again to see them (%s)"
	if isAll {
		_ = b.Skip(events.ChangedSincePreview, format, len(late), nameSome(late)) // It never fails.
	} else {
		b.Warn(events.ChangedSincePreview, format, len(late), nameSome(late))
	}
	b.Receipt.Issues[len(b.Receipt.Issues)-1].Count = uint64(len(late))
}

func nameSome(changes []undo.Change) string {
	const most = 5
	var names []string
	for i := range changes[:min(len(changes), most)] {
		names = append(names, changes[i].Now.Describe())
	}
	if len(changes) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// runsPerEvent keeps the two sets of a rolled_back within a quarter of an event, beside its filter.
const runsPerEvent = 1024

// open logs the rolled_back, and as many more as it takes to list the events that it undoes.
func open(b *batch.Batch, wholly, partly []uint64) error {
	fact := b.Event
	for {
		e := fact.GetRolledBack()
		e.Undone, wholly = undo.CutSeqSet(wholly, runsPerEvent)
		e.PartlyUndone, partly = undo.CutSeqSet(partly, runsPerEvent)
		if err := b.Log(fact); err != nil || len(wholly)+len(partly) == 0 {
			return err
		}
		fact = kinds.RolledBack.New(&events.RolledBack{Continued: true})
	}
}

// foldActorRestored folds an actor_restored.
func foldActorRestored(f batch.Fact, e *events.ActorRestored) error {
	record, err := world.NewActor(f.World.Seq, e.State, f.Source.Designs())
	if err != nil {
		return err
	}
	record.Origin = e.Origin
	if away := f.World.TimeAway(f.Level); away != 0 { // A record's as_of is on its level's clock.
		record = record.WithEngine(handlers.Shifted(e.State.Engine, -away))
	}
	f.World.SetActor(f.Level, e.State.Actor, record)
	return f.World.Carry(f.Level, e.State.Actor)
}

func foldToolRestored(f batch.Fact, e *events.ToolRestored) error {
	level := f.World.Level(f.Level)
	if e.Area != "" {
		area := level.Area(e.Area)
		area.Enabled = e.Enabled
		area.Removed = e.Removed
		area.Seq = f.World.Seq
		f.World.SetArea(f.Level, e.Area, area)
		return nil
	}
	trigger := level.Trigger(e.Trigger).Rearmed(f.World.Seq)
	trigger.Enabled = e.Enabled
	trigger.Removed = e.Removed
	if e.FiredAt != nil {
		trigger.Fired = true
		trigger.FiredAt = *e.FiredAt
		trigger.Visit = world.PastVisit
	}
	if e.InThisVisit {
		trigger.Visit = level.LastBuild
	}
	f.World.SetTrigger(f.Level, e.Trigger, trigger)
	return nil
}

// foldListRestored folds a list_restored. The list's records are there already, under that design's keys.
func foldListRestored(f batch.Fact, e *events.ListRestored) error {
	if e.Design == "" {
		return nil
	}
	level, err := f.Source.Designs().Level(design.ParseHash(e.Design))
	if err != nil {
		return err
	}
	actor := level.Actor(e.DesignActor)
	binding := world.Binding{Actor: actor, Design: actor.Component(e.DesignComponent)}
	id := world.TableID{Actor: e.Actor, Component: e.Component, Mesh: e.Mesh}
	f.World.EditTable(f.Level, id, func(table *world.Table) {
		table.Whole = true
		table.Basis = binding.Basis()
	})
	return nil
}

func foldRollback(f batch.Fact, _ *events.RolledBack) error {
	f.World.LastRollback = f.World.Seq
	return nil
}
