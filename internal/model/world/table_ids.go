package world

import (
	"cmp"

	"github.com/coppice/coppice/internal/base/cow"
)

// addedID is an added instance under its skinned id. The key is part of it, since older logs may give an id to several.
type addedID struct {
	id  uint32
	key Key
}

func (a addedID) Compare(o addedID) int { return cmp.Or(cmp.Compare(a.id, o.id), a.key.Compare(o.key)) }

func (a addedID) Prefix() uint64 { return uint64(a.id) }

func (t *Table) indexID(key Key, old, now *Detail) {
	if old != nil && old.Parts&HasID != 0 {
		cow.Delete(&t.addedIDs, t.owner, addedID{uint32(old.ID), key})
	}
	if now != nil && now.Parts&HasID != 0 {
		cow.Set(&t.addedIDs, t.owner, addedID{uint32(now.ID), key}, struct{}{})
	}
}

// AddedWithID returns the first added instance that has a skinned id (I11).
func (t *Table) AddedWithID(id int32) (Key, bool) {
	if t == nil {
		return Key{}, false
	}
	// No key lies in a strip below 0.
	for next := range t.addedIDs.From(addedID{uint32(id), Key{strip: -1}}) {
		return next.key, next.id == uint32(id)
	}
	return Key{}, false
}
