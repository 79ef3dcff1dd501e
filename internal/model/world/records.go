package world

import (
	"iter"
	"sort"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
)

// Records is one list of a table, in the order of its keys. Its zero value is empty.
//
// It has two forms, which no reader can tell apart. Any records can be kept by key. Those of a design's instances are
// kept by number once play touches them, which is faster and stores no place. A world is rebuilt in the first form,
// which needs no search of the design.
type Records struct {
	byKey cow.Map[Key, Record]

	// numbering is nil while the records are kept by key.
	numbering *design.Numbering
	byNumber  cow.Array[Record]
	// hasStray is set once a key was found that the design has no number for. The list then stays by key.
	hasStray bool
}

// Len returns the number of records.
func (r Records) Len() int { return r.byKey.Len() + r.byNumber.Len() }

// Get returns the record of key.
func (r Records) Get(key Key) (Record, bool) {
	if r.numbering == nil {
		return r.byKey.Get(key)
	}
	number, ok := r.numberOf(key)
	if !ok {
		return Record{}, false
	}
	return r.byNumber.Get(number)
}

// Of is [Records.Get] for an instance that was found in a design.
func (r Records) Of(basis *design.Component, found design.Found) (Record, bool) {
	if r.numbering != nil && r.numbering.Instances == basis.Instances {
		return r.byNumber.Get(r.numbering.NumberOf(found.Instance))
	}
	return r.Get(KeyOf(found.At, found.Nth))
}

// At returns the record of key, or the zero Record.
func (r Records) At(key Key) Record {
	record, _ := r.Get(key)
	return record
}

// Has reports whether key has a record.
func (r Records) Has(key Key) bool {
	_, ok := r.Get(key)
	return ok
}

// Rank counts the keys less than key.
func (r Records) Rank(key Key) int {
	if r.numbering == nil {
		return r.byKey.Rank(key)
	}
	next := sort.Search(r.numbering.Len(), func(number int) bool { return r.keyOf(number).Compare(key) >= 0 })
	return r.byNumber.Rank(next)
}

// All yields the records in order. The list must not change meanwhile; that holds for every iterator.
func (r Records) All() iter.Seq2[Key, Record] { return r.Skip(0) }

// Skip yields all but the first n records.
func (r Records) Skip(n int) iter.Seq2[Key, Record] {
	if r.numbering == nil {
		return r.byKey.Skip(n)
	}
	return func(yield func(Key, Record) bool) {
		for number, record := range r.byNumber.Skip(n) {
			if !yield(r.keyOf(number), record) {
				return
			}
		}
	}
}

// From yields the records whose keys are at least key.
func (r Records) From(key Key) iter.Seq2[Key, Record] {
	if r.numbering == nil {
		return r.byKey.From(key)
	}
	return r.Skip(r.Rank(key))
}

// Keys returns the keys in order, for a loop that changes the list.
func (r Records) Keys() []Key {
	keys := make([]Key, 0, r.Len())
	for key := range r.All() {
		keys = append(keys, key)
	}
	return keys
}

// DiffRecords is [cow.Diff] for two lists. Between lists of different forms it costs by all their records.
func DiffRecords(before, after Records) iter.Seq[cow.Change[Key, Record]] {
	numbered := after
	if after.Len() == 0 {
		numbered = before
	}
	if numbered.numbering == nil || before.Len() > 0 && before.numbering != numbered.numbering {
		owner := cow.NewOwner()
		return cow.Diff(before.keyed(owner), after.keyed(owner))
	}
	return func(yield func(cow.Change[Key, Record]) bool) {
		for change := range cow.DiffArrays(before.byNumber, after.byNumber) {
			if !yield(cow.Change[Key, Record]{Key: numbered.keyOf(change.Key), Old: change.Old, New: change.New}) {
				return
			}
		}
	}
}

func (r Records) numberOf(key Key) (int, bool) {
	return r.numbering.NumberAt(geom.At(key.At[:]), key.Nth)
}

func (r Records) keyOf(number int) Key {
	found := r.numbering.Numbered(number)
	return KeyOf(found.At, found.Nth)
}

// keyed returns the records by key.
func (r Records) keyed(owner cow.Owner) cow.Map[Key, Record] {
	byKey := r.byKey
	for number, record := range r.byNumber.Skip(0) {
		cow.Set(&byKey, owner, r.keyOf(number), record)
	}
	return byKey
}
