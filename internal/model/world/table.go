package world

import (
	"cmp"
	"iter"
	"strings"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
)

// TableID names the records that were made for one mesh of one component (U3,
// U5). Mesh is empty for those made while the design lacked the component.
type TableID struct{ Actor, Component, Mesh string }

// Compare orders tables by actor, component and mesh.
func (id TableID) Compare(o TableID) int {
	if id.Actor != o.Actor {
		return strings.Compare(id.Actor, o.Actor)
	}
	if id.Component != o.Component {
		return strings.Compare(id.Component, o.Component)
	}
	return strings.Compare(id.Mesh, o.Mesh)
}

// Prefix is for cow.Map.
func (id TableID) Prefix() uint64 { return cow.PrefixOf(id.Actor) }

// List names one of a table's lists. The numbers are stored.
type List int

const (
	// Designed holds removed and changed design instances, by design place.
	Designed List = iota
	// Added holds instances added in play, by their own place.
	Added
	// Unmatched holds removals and changes that name no design instance.
	Unmatched
)

// Lists are all of a table's lists.
var Lists = [...]List{Designed, Added, Unmatched}

// ListOf returns the list that a logged key is in.
func ListOf(added, unmatched bool) List {
	switch {
	case added:
		return Added
	case unmatched:
		return Unmatched
	default:
		return Designed
	}
}

// Table holds one component's records for one mesh. A nil Table has none.
type Table struct {
	owner cow.Owner
	// Written is the seq that last changed the table.
	Written uint64
	Basis   Basis
	// Whole is true for a whole list: the basis with these records applied. It
	// stays with its basis through updates, and never regrows (I8).
	Whole bool
	// InPlay is true for a component that an event added. It is whole and has no basis (I9).
	InPlay bool
	// CustomCountChanged is true if an update left custom values that were set for another count (U4).
	CustomCountChanged bool

	lists   [len(Lists)]Records
	untimed cow.Map[untimedKey, struct{}]
	removed int
	// timings spares the compactor a search for the latest removals of design instances. No snapshot holds it.
	timings cow.Journal[Timing]
	// addedIDs indexes the added instances that have a skinned id.
	addedIDs cow.Map[addedID, struct{}]
	// addedUIDs indexes those that have a uid.
	addedUIDs cow.Map[addedUID, struct{}]
}

// Basis is the designed component that a table is matched to. It is zero if there is none.
type Basis struct {
	// Design, Actor and Component find it again after it has been replaced or renamed.
	Design           design.Hash
	Actor, Component string
	Fingerprint      design.Hash
	Size             int
	CustomCount      int
}

type untimedKey struct {
	list List
	key  Key
}

func (k untimedKey) Compare(o untimedKey) int {
	return cmp.Or(k.key.Compare(o.key), cmp.Compare(k.list, o.list))
}

func (k untimedKey) Prefix() uint64 { return k.key.Prefix() }

// Records returns one of the lists.
func (t *Table) Records(list List) Records {
	if t == nil {
		return Records{}
	}
	return t.lists[list]
}

// Number has the records of design instances kept under their numbers in the table's basis. It changes none of them.
func (t *Table) Number(basis *design.Component) {
	t.lists[Designed].number(t.owner, basis.Numbering())
}

// NeedsDesign reports whether a fold has anything to learn from the table's basis: how to number its records, or their ids.
func (t *Table) NeedsDesign() bool {
	numbering := t.lists[Designed].numbering
	return t.Len() == 0 || numbering == nil || numbering.Fingerprint != t.Basis.Fingerprint || numbering.HasIDs()
}

// Put writes a record.
func (t *Table) Put(list List, key Key, record Record) {
	old := t.lists[list].put(t.owner, key, record)
	t.tally(list, key, old, record)
}

// Drop deletes a record, if it is there.
func (t *Table) Drop(list List, key Key) {
	old := t.lists[list].drop(t.owner, key)
	t.tally(list, key, old, Record{})
}

// Clear deletes a list's records.
func (t *Table) Clear(list List) {
	t.lists[list] = Records{}
	if list == Designed {
		t.removed = 0
		t.timings = cow.Journal[Timing]{}
	}
	if list == Added {
		t.addedIDs = cow.Map[addedID, struct{}]{}
		t.addedUIDs = cow.Map[addedUID, struct{}]{}
	}
	for _, untimed := range t.untimed.Keys() {
		if untimed.list == list {
			cow.Delete(&t.untimed, t.owner, untimed)
		}
	}
}

func (t *Table) tally(list List, key Key, old, now Record) {
	if list == Added {
		t.indexID(key, old.Detail, now.Detail)
		t.indexUID(key, old.Detail, now.Detail)
	}
	if list == Designed {
		t.noteTimings(key, old, now)
	}
	if list == Designed && old.Removed {
		t.removed--
	}
	if list == Designed && now.Removed {
		t.removed++
	}
	if now.Removed && !now.Timed {
		cow.Set(&t.untimed, t.owner, untimedKey{list, key}, struct{}{})
	} else if old.Removed && !old.Timed {
		cow.Delete(&t.untimed, t.owner, untimedKey{list, key})
	}
}

// TimeRemovals gives every untimed removal a reading (G4).
func (t *Table) TimeRemovals(reading float64) {
	waiting := t.untimed
	t.untimed = cow.Map[untimedKey, struct{}]{}
	for untimed := range waiting.All() {
		record := t.lists[untimed.list].At(untimed.key)
		t.Put(untimed.list, untimed.key, record.timed(reading))
	}
}

// TimeRun gives a reading to the untimed removals of one run (G4).
func (t *Table) TimeRun(run uint32, reading float64) {
	for _, untimed := range t.untimed.Keys() {
		record := t.lists[untimed.list].At(untimed.key)
		if record.Run == run {
			t.Put(untimed.list, untimed.key, record.timed(reading))
		}
	}
}

// UntimedRuns returns the set of the runs that have untimed removals in the table.
func (t *Table) UntimedRuns() map[uint32]bool {
	runs := map[uint32]bool{}
	for untimed := range t.untimed.All() {
		runs[t.lists[untimed.list].At(untimed.key).Run] = true
	}
	return runs
}

// Counts tallies records.
type Counts struct {
	Removed, Changed, Added, Unmatched, Untimed, Actors int
	// Entries is what I13 bounds: the records, or for a whole list its instances.
	Entries int
}

// Counts tallies the table's records.
func (t *Table) Counts() Counts {
	if t == nil {
		return Counts{}
	}
	designed := t.lists[Designed].Len()
	c := Counts{
		Removed: t.removed, Changed: designed - t.removed,
		Added: t.lists[Added].Len(), Unmatched: t.lists[Unmatched].Len(), Untimed: t.untimed.Len(),
	}
	if c.Entries = designed + c.Added + c.Unmatched; t.Whole && c.Entries > 0 {
		c.Entries += t.Basis.Size - t.removed - designed
	}
	return c
}

// Len counts the records of all lists.
func (t *Table) Len() int {
	if t == nil {
		return 0
	}
	return t.lists[Designed].Len() + t.lists[Added].Len() + t.lists[Unmatched].Len()
}

func (c *Counts) move(from, to Counts) {
	c.Removed += to.Removed - from.Removed
	c.Changed += to.Changed - from.Changed
	c.Added += to.Added - from.Added
	c.Unmatched += to.Unmatched - from.Unmatched
	c.Untimed += to.Untimed - from.Untimed
	c.Entries += to.Entries - from.Entries
}

// TablesOf yields a component's tables, one for each mesh that it has records for.
func (l *Level) TablesOf(actor, component string) iter.Seq2[TableID, *Table] {
	return func(yield func(TableID, *Table) bool) {
		for id, table := range l.Tables.From(TableID{Actor: actor, Component: component}) {
			if id.Actor != actor || id.Component != component || !yield(id, table) {
				return
			}
		}
	}
}

// EditTable lets edit change a table, which is empty if there was none. A table
// that is left without records goes (I1).
func (w *World) EditTable(levelName string, id TableID, edit func(*Table)) {
	level := w.EditLevel(levelName)
	table := level.Tables.At(id)
	before := table.Counts()
	if table == nil || table.owner != w.Owner {
		copied := new(Table)
		if table != nil {
			*copied = *table
		}
		copied.owner, table = w.Owner, copied
		cow.Set(&level.Tables, w.Owner, id, table)
	}
	table.Written, level.Changed = w.Seq, w.Seq
	edit(table)
	after := table.Counts()
	w.Counts.move(before, after)
	if after.Untimed > before.Untimed || after.Unmatched > before.Unmatched {
		w.MarkUnswept(levelName)
	}
	if table.Len() == 0 && !table.InPlay {
		cow.Delete(&level.Tables, w.Owner, id)
	}
}

// SetTable replaces a table with a copy of one that has no writer; nil deletes it.
func (w *World) SetTable(level string, id TableID, with *Table) {
	w.EditTable(level, id, func(t *Table) {
		*t = Table{}
		if with != nil {
			*t = *with
		}
		t.owner, t.Written = w.Owner, w.Seq
	})
}
