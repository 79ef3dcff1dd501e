package instances

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// edit changes a table. It hands change the table's basis, which it may leave nil if no instance of that has an id.
func edit(f batch.Fact, id world.TableID, change func(*world.Table, *design.Component)) (err error) {
	f.World.EditTable(f.Level, id, func(table *world.Table) {
		var basis *design.Component
		if table.NeedsDesign() {
			basis, err = bind(f, id, table)
		}
		if err == nil {
			change(table, basis)
		}
	})
	return err
}

// bind returns a table's basis. A new table is first matched to today's design.
func bind(f batch.Fact, id world.TableID, table *world.Table) (*design.Component, error) {
	binding, err := f.World.Bind(f.Level, id.Actor, id.Component)
	if err != nil {
		return nil, err
	}
	if table.Len() == 0 && !table.InPlay {
		if binding.Design != nil && binding.Design.Mesh == id.Mesh {
			table.Basis = binding.Basis()
			table.Whole = binding.Settings.Mode() == events.Mode_whole_list
		} else {
			f.World.MarkUnswept(f.Level)
		}
	}
	basis, err := binding.BasisOf(table, f.Source.Designs())
	// Deciding has to find each instance in the design, and so gets its number for nothing. A rebuild doesn't, and is
	// faster by key.
	if basis != nil && f.JustDecided {
		table.Number(basis)
	}
	return basis, err
}

// noteID keeps a skinned instance's id in its record, for the next update to match by (I11).
func noteID(detail *world.Detail, list world.List, key world.Key, given *int32, basis *design.Component) {
	switch {
	case list == world.Unmatched && given != nil:
		detail.SetID(*given, true)
	case list == world.Designed && basis.HasIDs():
		if found, ok := basis.At(key.At, key.Nth); ok {
			detail.SetID(basis.ID(found.Instance))
		}
	}
}

// foldRemoval folds an instance_removed.
func foldRemoval(f batch.Fact, e *events.InstanceRemoved) error {
	list, key := world.ListOf(e.Added, e.Unmatched), world.KeyOf(geom.At(e.At), e.Nth)
	return edit(f, world.TableID{Actor: e.Actor, Component: e.Component, Mesh: e.Mesh}, func(table *world.Table, basis *design.Component) {
		if list == world.Added {
			table.Drop(list, key)
			return
		}
		record := world.Record{Seq: f.World.Seq, Removed: true, Timed: e.RemovedAt != nil, RemovedAt: e.GetRemovedAt()}
		if !record.Timed && f.World.Watch.On {
			record.Run = f.World.RunOf(f.Writer)
		}
		var detail world.Detail
		if old := table.Records(list).At(key).Detail; old != nil {
			detail.Values = old.Values
		}
		noteID(&detail, list, key, e.Id, basis)
		detail.Was = e.Was
		if detail.Parts != 0 || detail.Values != nil || detail.Was != nil {
			record.Detail = new(detail)
		}
		table.Put(list, key, record)
	})
}

// foldChange folds an instance_changed.
func foldChange(f batch.Fact, e *events.InstanceChanged) error {
	list, key := world.ListOf(e.Added, e.Unmatched), world.KeyOf(geom.At(e.At), e.Nth)
	return edit(f, world.TableID{Actor: e.Actor, Component: e.Component, Mesh: e.Mesh}, func(table *world.Table, basis *design.Component) {
		detail := new(world.Detail)
		if !e.Revived {
			*detail = table.Records(list).At(key).Details()
		}
		sent := detailOf(e)
		sent.CustomCount = customCount(table)
		detail.Overlay(&sent)
		detail.Unset(namedParts(e.AsDesigned))
		detail.Values = detail.Values.With(e.Values)
		detail.ChangedAt = e.ChangedAt
		noteID(detail, list, key, e.Id, basis)

		switch {
		case list != world.Added && !detail.Differs():
			table.Drop(list, key)
			return
		case list == world.Added && sent.Parts&world.HasTo != 0:
			table.Drop(list, key)
			key = world.KeyOf(sent.To, e.ToNth)
			detail.Unset(world.HasTo)
		}
		table.Put(list, key, world.Record{Seq: f.World.Seq, Detail: detail})
	})
}

// foldAddition folds an instance_added.
func foldAddition(f batch.Fact, e *events.InstanceAdded) error {
	return edit(f, world.TableID{Actor: e.Actor, Component: e.Component, Mesh: e.Mesh}, func(table *world.Table, _ *design.Component) {
		detail := world.Looks{Rotation: e.Rotation, Scale: e.Scale, Custom: e.Custom, Animation: e.Animation, ID: e.Id}.Detail()
		detail.Origin, detail.Values = cmp.Or(e.Origin, f.World.Seq), detail.Values.With(e.Values)
		detail.UID = e.Uid
		if len(e.Custom) > 0 {
			detail.CustomCount = customCount(table)
		}
		table.Put(world.Added, world.KeyOf(geom.At(e.At), e.Nth), world.Record{Seq: f.World.Seq, Detail: &detail})
	})
}

// customCount is the number of custom values that a change is made for. It is
// -1 while the design lacks the component, since any number may then be right.
func customCount(table *world.Table) int32 {
	if table.Basis.Fingerprint == (design.Hash{}) && !table.InPlay {
		return -1
	}
	return int32(table.Basis.CustomCount)
}
