// Package support decides and folds what an operator does to a world: rollbacks, rewinds and forks.
package support

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.RolledBack, batch.Rule[*events.RolledBack]{Fold: foldRollback})
	batch.Register(kinds.ActorRestored, batch.Rule[*events.ActorRestored]{Fold: foldActorRestored})
}

// RollBack logs a rolled_back, and then the ordinary facts that carry out its
// plan, so that every watcher follows. A thing that has been written since the
// plan was made is left alone.
func RollBack(b *batch.Batch, plan *undo.Plan) error {
	changes := slices.DeleteFunc(slices.Clone(plan.Changes), func(c undo.Change) bool {
		now := undo.Read(b.World, c.Now.Site)
		if now.IsValue() {
			return !now.Same(&c.Now)
		}
		return now.Seq() != c.Now.Seq() && (c.Now.List != world.Added || c.Now.Seq() != 0)
	})
	if late := len(plan.Changes) - len(changes); late > 0 {
		b.Warn(events.ChangedSincePreview, "%d things were changed after the preview and are left alone; preview again to see them", late)
		b.Receipt.Issues[len(b.Receipt.Issues)-1].Count = uint64(late)
	}
	if err := b.Keep(); err != nil {
		return err
	}
	// Instances go before any return, which frees their keys; and actors stand before their instances do.
	if err := undoInstances(b, changes); err != nil {
		return err
	}
	for _, actors := range []bool{true, false} {
		for i := range changes {
			var err error
			if change := &changes[i]; actors && change.Now.IsActor() {
				err = restoreActor(b, change)
			} else if !actors && !change.Now.IsActor() {
				err = restoreInstance(b, &change.Target)
			}
			if err != nil {
				return err
			}
		}
	}
	return restoreValues(b, slices.DeleteFunc(changes, func(c undo.Change) bool { return !c.Now.IsValue() }))
}

func logAll(b *batch.Batch, level string, facts ...*events.Event) error {
	for _, fact := range facts {
		if fact.Level == "" {
			fact.Level = level
		}
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}

func undoInstances(b *batch.Batch, changes []undo.Change) error {
	var draft decision.Draft
	for _, change := range changes {
		now := change.Now
		if now.IsActor() || now.Seq() == 0 {
			continue
		}
		binding, err := b.World.Bind(now.Level, now.Table.Actor, now.Table.Component)
		if err != nil {
			return err
		}
		table := b.World.Level(now.Level).Tables.At(now.Table)
		basis, err := binding.BasisOf(table, b.Source.Designs())
		if err != nil {
			return err
		}
		draft.Undo(decision.Why{Level: now.Level, Cause: events.Cause_rollback}, decision.Change{
			Table: now.Table, List: now.List, Key: now.Key, Record: now.Record, Basis: basis, Applies: binding.Status(now.Table, table) == world.Applies,
		})
	}
	return logAll(b, "", slices.Concat(draft.Pages()...)...)
}

func restoreInstance(b *batch.Batch, target *undo.Holding) error {
	if target.Seq() == 0 {
		return nil
	}
	id, record, at := target.Table, target.Record, target.Key.At.Slice()
	detail, looks := record.Details(), record.Detail.Looks()
	table := b.World.Level(target.Level).Tables.At(id)
	var facts []*events.Event
	if target.InPlay != nil && table == nil {
		facts = append(facts, kinds.ComponentAdded.New(target.InPlay))
	}
	if target.List == world.Added {
		nth := target.Key.Nth
		if table.Records(world.Added).Has(target.Key) {
			nth = world.LowestFreeNth(table.Records(world.Added), target.Key.At)
		}
		return logAll(b, target.Level, append(facts, &events.Event{Body: &events.Event_InstanceAdded{InstanceAdded: &events.InstanceAdded{
			Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, At: at, Nth: nth, Id: looks.ID, Origin: detail.Origin,
			Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, Animation: looks.Animation, Values: detail.Values,
		}}})...)
	}
	unmatched := target.List == world.Unmatched
	if detail.Differs() {
		facts = append(facts, &events.Event{Body: &events.Event_InstanceChanged{InstanceChanged: &events.InstanceChanged{
			Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, At: at, Nth: target.Key.Nth, Id: looks.ID, Unmatched: unmatched,
			To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, Animation: looks.Animation, Values: detail.Values,
		}}})
	}
	if record.Removed {
		removal := &events.InstanceRemoved{Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, At: at, Nth: target.Key.Nth, Id: looks.ID, Unmatched: unmatched}
		if record.Timed {
			removal.RemovedAt = &record.RemovedAt
		}
		facts = append(facts, kinds.InstanceRemoved.New(removal))
	}
	return logAll(b, target.Level, facts...)
}

// foldActorRestored folds an actor_restored.
func foldActorRestored(f batch.Fact, e *events.ActorRestored) error {
	record, err := world.NewActor(f.World.Seq, e.State, f.Source.Designs())
	if err == nil {
		f.World.SetActor(f.Level, e.State.Actor, record)
	}
	return err
}

func foldRollback(f batch.Fact, _ *events.RolledBack) error {
	f.World.LastRollback = f.World.Seq
	return nil
}
