// Package support decides and folds what an operator does to a world: rollbacks, rewinds and forks.
package support

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/decision"
	"github.com/coppice/coppice/internal/restore"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// RollBack logs a rolled_back, and then the ordinary facts that carry out its
// plan, so that every watcher follows. A thing that has been written since the
// plan was made is left alone.
func RollBack(t *turn.Turn, plan *restore.Plan) error {
	changes := slices.DeleteFunc(slices.Clone(plan.Changes), func(c restore.Change) bool {
		now := restore.Read(t.World, c.Now.Site)
		if now.IsValue() {
			return !now.Same(&c.Now)
		}
		return now.Seq() != c.Now.Seq() && (c.Now.List != world.Added || c.Now.Seq() != 0)
	})
	if late := len(plan.Changes) - len(changes); late > 0 {
		t.Warn(events.ChangedSincePreview, "%d things were changed after the preview and are left alone; preview again to see them", late)
		t.Issues[len(t.Issues)-1].Count = uint64(late)
	}
	if err := t.Keep(); err != nil {
		return err
	}
	// Instances go before any return, which frees their keys; and actors stand before their instances do.
	if err := undoInstances(t, changes); err != nil {
		return err
	}
	for _, actors := range []bool{true, false} {
		for i := range changes {
			var err error
			if change := &changes[i]; actors && change.Now.IsActor() {
				err = restoreActor(t, change)
			} else if !actors && !change.Now.IsActor() {
				err = restoreInstance(t, &change.Target)
			}
			if err != nil {
				return err
			}
		}
	}
	return restoreValues(t, slices.DeleteFunc(changes, func(c restore.Change) bool { return !c.Now.IsValue() }))
}

func logAll(t *turn.Turn, level string, facts ...*events.Event) error {
	for _, fact := range facts {
		if fact.Level == "" {
			fact.Level = level
		}
		if err := t.Log(fact); err != nil {
			return err
		}
	}
	return nil
}

func undoInstances(t *turn.Turn, changes []restore.Change) error {
	var draft decision.Draft
	for _, change := range changes {
		now := change.Now
		if now.IsActor() || now.Seq() == 0 {
			continue
		}
		binding, err := t.World.Bind(now.Level, now.Table.Actor, now.Table.Component)
		if err != nil {
			return err
		}
		table := t.World.Level(now.Level).Tables.At(now.Table)
		basis, err := binding.BasisOf(table, t.Source.Designs())
		if err != nil {
			return err
		}
		draft.Undo(decision.Why{Level: now.Level, Cause: events.Cause_rollback}, decision.Change{
			Table: now.Table, List: now.List, Key: now.Key, Record: now.Record, Basis: basis, Applies: binding.Status(now.Table, table) == world.Applies,
		})
	}
	return logAll(t, "", slices.Concat(draft.Pages()...)...)
}

func restoreInstance(t *turn.Turn, target *restore.Holding) error {
	if target.Seq() == 0 {
		return nil
	}
	id, record, at := target.Table, target.Record, target.Key.At.Slice()
	detail, looks := record.Details(), record.Detail.Looks()
	table := t.World.Level(target.Level).Tables.At(id)
	var facts []*events.Event
	if target.InPlay != nil && table == nil {
		facts = append(facts, &events.Event{Body: &events.Event_ComponentAdded{ComponentAdded: target.InPlay}})
	}
	if target.List == world.Added {
		nth := target.Key.Nth
		if table.Records(world.Added).Has(target.Key) {
			nth = world.LowestFreeNth(table.Records(world.Added), target.Key.At)
		}
		return logAll(t, target.Level, append(facts, &events.Event{Body: &events.Event_InstanceAdded{InstanceAdded: &events.InstanceAdded{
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
		facts = append(facts, &events.Event{Body: &events.Event_InstanceRemoved{InstanceRemoved: removal}})
	}
	return logAll(t, target.Level, facts...)
}
