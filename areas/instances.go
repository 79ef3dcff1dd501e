package areas

import (
	"iter"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
)

// resetInstances undoes the changes inside the areas that reset (A3).
func (b *build) resetInstances() error {
	return b.eachTable(func(t *tableReset) {
		for _, list := range world.Lists {
			if list == world.Designed && t.table.Whole {
				t.delist()
			} else {
				t.undo(list)
			}
		}
	})
}

// eachTable passes over dormant tables, except in a new cycle, which starts everything as designed.
func (b *build) eachTable(reset func(*tableReset)) error {
	for id, table := range b.w.Level(b.level).Tables.All() {
		binding, err := b.w.Bind(b.level, id.Actor, id.Component)
		if err != nil {
			return err
		}
		status := binding.Status(id, table)
		if status == world.Dormant && b.Kind != world.Cycle {
			continue
		}
		t := tableReset{build: b, table: table, actor: binding.Described(), change: decision.Change{Table: id, Applies: status == world.Applies}}
		if t.change.Basis, err = binding.BasisOf(table, b.designs); err != nil {
			return err
		}
		reset(&t)
	}
	return nil
}

type tableReset struct {
	*build
	table *world.Table
	actor *events.Actor
	// change has the fields that all of the table's changes share.
	change decision.Change
}

func (t *tableReset) with(list world.List, key world.Key, record world.Record) decision.Change {
	change := t.change
	change.List, change.Key, change.Record = list, key, record
	return change
}

func (t *tableReset) subject(at geom.Vec) Subject {
	return Subject{At: at, Instance: true, Actor: t.actor}
}

func (t *tableReset) undo(list world.List) {
	records := t.table.Records(list)
	if records.Len() <= len(t.due) { // Looking at each costs less than searching for each area's.
		for key, record := range records.All() {
			if by := t.resetBy(t.subject(key.At)); by != nil && record.Seq < t.Seq {
				t.draft.Undo(t.why(by), t.with(list, key, record))
			}
		}
		return
	}
	for s := range t.dueSolids() {
		for key, record := range world.Within(records, s.bounds()) {
			if record.Seq < t.Seq && t.resetsThrough(s, t.subject(key.At)) {
				t.draft.Undo(t.why(s.area), t.with(list, key, record))
			}
		}
	}
}

// delist takes from a whole list the design instances that stand inside now, wherever they were designed.
func (t *tableReset) delist() {
	basis, records := t.change.Basis, t.table.Records(world.Designed)
	if basis == nil {
		return
	}
	moved := func(record world.Record) bool { return record.Details().Parts&world.HasTo != 0 }
	for key, record := range records.All() {
		if !moved(record) || record.Seq >= t.Seq {
			continue
		}
		if by := t.resetBy(t.subject(record.Detail.To)); by != nil {
			t.draft.Delist(t.why(by), t.with(world.Designed, key, record))
		}
	}
	for s := range t.dueSolids() {
		for place := range basis.Tree().Within(s.bounds()) {
			if !t.resetsThrough(s, t.subject(basis.Place(place))) {
				continue
			}
			_, size := basis.Stack(place)
			for nth := range uint32(size) {
				key := world.KeyOf(basis.Place(place), nth)
				if record := records.At(key); !record.Removed && !moved(record) && record.Seq < t.Seq {
					t.draft.Delist(t.why(s.area), t.with(world.Designed, key, record))
				}
			}
		}
	}
}

// solid is one shape of an area.
type solid struct {
	area  *area
	shape int
}

func (s solid) bounds() geom.Bounds { return s.area.region[s.shape].Bounds() }

func (b *build) dueSolids() iter.Seq[solid] {
	return func(yield func(solid) bool) {
		for _, a := range b.due {
			for shape := range a.region {
				if !yield(solid{a, shape}) {
					return
				}
			}
		}
	}
}

// resetsThrough is true for just one of the solids over a subject that resets.
func (b *build) resetsThrough(s solid, subject Subject) bool {
	return s.area.region.First(subject.At) == s.shape && b.resetBy(subject) == s.area
}
