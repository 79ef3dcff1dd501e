// Package support decides and folds what an operator does to a world: rollbacks, rewinds and forks.
package support

import (
	"slices"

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
	batch.Register(kinds.TriggerRestored, batch.Rule[*events.TriggerRestored]{Fold: foldTriggerRestored})
	batch.Register(kinds.ListRestored, batch.Rule[*events.ListRestored]{Fold: foldListRestored})
}

// RollBack logs a rolled_back, and then the facts that carry out its plan. A
// thing that has been written since the plan was made is left alone.
func RollBack(b *batch.Batch, plan *undo.Plan) error {
	changes := slices.DeleteFunc(slices.Clone(plan.Changes), func(c undo.Change) bool { return records.IsOutdated(b.World, &c) })
	if late := len(plan.Changes) - len(changes); late > 0 {
		b.Warn(events.ChangedSincePreview, "%d things were changed after the preview and are left alone; preview again to see them", late)
		b.Receipt.Issues[len(b.Receipt.Issues)-1].Count = uint64(late)
	}
	if err := b.Keep(); err != nil {
		return err
	}
	rollback := records.Rollback{
		World: b.World, Designs: b.Source.Designs(), Log: b.Log, Warn: b.Warn, ExpiresAt: b.ExpiresAt,
	}
	return rollback.Restore(changes)
}

// foldActorRestored folds an actor_restored.
func foldActorRestored(f batch.Fact, e *events.ActorRestored) error {
	record, err := world.NewActor(f.World.Seq, e.State, f.Source.Designs())
	if err != nil {
		return err
	}
	if away := f.World.TimeAway(f.Level); away != 0 { // A record's as_of is on its level's clock.
		record = record.WithEngine(handlers.Shifted(e.State.Engine, -away))
	}
	f.World.SetActor(f.Level, e.State.Actor, record)
	return f.World.Carry(f.Level, e.State.Actor)
}

func foldTriggerRestored(f batch.Fact, e *events.TriggerRestored) error {
	level := f.World.Level(f.Level)
	record := level.Trigger(e.Trigger)
	record.Fired = true
	record.FiredAt = e.FiredAt
	record.Visit = world.PastVisit
	if e.InThisVisit {
		record.Visit = level.LastBuild
	}
	record.Seq = f.World.Seq
	f.World.SetTrigger(f.Level, e.Trigger, record)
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
