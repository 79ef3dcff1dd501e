package mends

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// site is an instance's record, and where a state has it.
type site struct {
	level  string
	table  world.TableID
	list   world.List
	key    world.Key
	record world.Record
}

// patchInstance edits or drops the record of an instance, which must have one.
func (m *slotMend) patchInstance() ([]*events.SlotPatch, error) {
	named := m.namedSites()
	switch {
	case len(named) == 0:
		return nil, m.skipUnrecorded()
	case len(named) > 1:
		return nil, m.b.Skip(events.MeshChanged, "slot %q has such a record for %q and for %q; say which mesh is meant",
			m.Slot, named[0].table.Mesh, named[1].table.Mesh)
	}
	now := named[0].record.Details().Values
	if !m.meets(now) || !m.admitsValues(now) {
		return nil, nil
	}
	from, found, err := m.savedSite(named[0])
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, m.b.Skip(events.InstancesNotMatched, "updates have taken the record too far from where slot %q "+
			"saved it; load the slot, and mend the present", m.Slot)
	}
	m.Before = earlierValues(now, m.Values)
	return []*events.SlotPatch{{
		Level: from.level, Actor: from.table.Actor, Component: from.table.Component, Mesh: from.table.Mesh,
		At: from.key.At.Slice(), Nth: from.key.Nth,
		Added: from.list == world.Added, Unmatched: from.list == world.Unmatched,
		Values: m.Values, Drop: m.Drop,
	}}, nil
}

// namedSites returns the record that the mend names, for each of the component's meshes that has one.
func (m *slotMend) namedSites() []site {
	var sites []site
	for id, table := range m.shown.Level(m.Level).TablesOf(m.Actor, m.Component) {
		list, key, found := m.findIn(table)
		if found && (m.Mesh == "" || m.Mesh == id.Mesh) {
			sites = append(sites, site{m.Level, id, list, key, table.Records(list).At(key)})
		}
	}
	return sites
}

func (m *slotMend) findIn(table *world.Table) (list world.List, key world.Key, found bool) {
	if m.Uid != "" {
		key, found = table.AddedWithUID(m.Uid)
		return world.Added, key, found
	}
	key = world.KeyOf(geom.At(m.At), m.Nth)
	list = world.ListOf(m.Added, !table.Records(world.Designed).Has(key))
	return list, key, table.Records(list).Has(key)
}

// admitsValues reports whether an instance can take the mend's values (I7, I12), and gives the issue if not.
func (m *slotMend) admitsValues(now world.Values) bool {
	m.b.WarnOfRounding(m.Values)
	switch after := now.With(m.Values); {
	case !batch.FiniteValues(m.Values):
		_ = m.b.SkipNotFinite()
	case len(after) > events.MaxInstanceValues:
		_ = m.b.Skip(events.TooManyValues, "the instance would have %d named values; keep at most %d",
			len(after), events.MaxInstanceValues)
	default:
		return true
	}
	return false
}
