package areas

import (
	"iter"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
)

// resetInstances undoes the changes inside the areas that reset (A3).
// It passes over dormant tables, and those of what a player holds.
func (b *build) resetInstances() error {
	for id, table := range b.w.Level(b.level).Tables.All() {
		bound, err := decision.Bind(b.w, b.designs, b.level, id)
		if err != nil {
			return err
		}
		held, err := b.isHeld(id.Actor)
		if err != nil {
			return err
		}
		if bound.Dormant || held {
			continue
		}
		t := tableReset{build: b, id: id, table: table, bound: bound}
		for _, list := range world.Lists {
			if list == world.Designed && table.Whole {
				t.delist()
			} else {
				t.undo(list)
			}
		}
	}
	return nil
}

// endComponents ends each component added in play whose actor or instances reset, unless its actor is spared.
func (b *build) endComponents() error {
	for id, table := range b.w.Level(b.level).Tables.All() {
		addedSince := table.Len() == 0 && table.Written >= b.Seq
		if !table.InPlay || addedSince || !b.done[id.Actor] && !b.undone[id] {
			continue
		}
		actor, err := b.w.FindActor(b.level, id.Actor)
		if err != nil {
			return err
		}
		spared, err := b.spares(actor)
		if err != nil {
			return err
		}
		if !spared {
			b.ended = append(b.ended, &events.ComponentRemoved{Actor: id.Actor, Component: id.Component})
		}
	}
	return nil
}

type tableReset struct {
	*build
	id    world.TableID
	table *world.Table
	bound decision.Table
}

func (t *tableReset) subject(at geom.Vec) Subject {
	return Subject{At: at, Instance: true, Actor: t.bound.Actor}
}

func (t *tableReset) undo(list world.List) {
	records := t.table.Records(list)
	if records.Len() <= len(t.due) { // Looking at each costs less than searching for each area's.
		for key, record := range records.All() {
			if by := t.resetBy(t.subject(key.At)); by != nil && record.Seq < t.Seq {
				t.undoRecord(by, t.bound.Change(list, key, record))
			}
		}
		return
	}
	for s := range t.dueSolids() {
		for key, record := range world.Within(records, s.bounds()) {
			if record.Seq < t.Seq && t.resetsThrough(s, t.subject(key.At)) {
				t.undoRecord(s.area, t.bound.Change(list, key, record))
			}
		}
	}
}

func (t *tableReset) undoRecord(by *area, change decision.Change) {
	t.draft.Undo(t.why(by), change)
	if t.table.InPlay {
		t.undone[t.id] = true
	}
}

// delist takes from a whole list the design instances that stand inside now, wherever they were designed.
func (t *tableReset) delist() {
	basis, records := t.bound.Basis, t.table.Records(world.Designed)
	if basis == nil {
		return
	}
	moved := func(record world.Record) bool { return record.Details().Parts&world.HasTo != 0 }
	for key, record := range records.All() {
		if !moved(record) || record.Seq >= t.Seq {
			continue
		}
		if by := t.resetBy(t.subject(record.Detail.To)); by != nil {
			t.draft.Delist(t.why(by), t.bound.Change(world.Designed, key, record))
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
					t.draft.Delist(t.why(s.area), t.bound.Change(world.Designed, key, record))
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
