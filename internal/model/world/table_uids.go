package world

import (
	"cmp"
	"strings"

	"github.com/coppice/coppice/internal/base/cow"
)

// addedUID is an added instance under its uid. The key is part of it, since a rename may join two that share one.
type addedUID struct {
	uid string
	key Key
}

func (a addedUID) Compare(o addedUID) int {
	return cmp.Or(strings.Compare(a.uid, o.uid), a.key.Compare(o.key))
}

func (a addedUID) Prefix() uint64 { return cow.PrefixOf(a.uid) }

func (t *Table) indexUID(key Key, old, now *Detail) {
	if old != nil && old.UID != "" {
		cow.Delete(&t.addedUIDs, t.owner, addedUID{old.UID, key})
	}
	if now != nil && now.UID != "" {
		cow.Set(&t.addedUIDs, t.owner, addedUID{now.UID, key}, struct{}{})
	}
}

// AddedWithUID returns the first added instance that has a uid (I15).
func (t *Table) AddedWithUID(uid string) (Key, bool) {
	if t == nil {
		return Key{}, false
	}
	// No key lies in a strip below 0.
	for next := range t.addedUIDs.From(addedUID{uid, Key{strip: -1}}) {
		return next.key, next.uid == uid
	}
	return Key{}, false
}

// HasUID reports whether a component has an added instance with a uid, under any mesh. None has an empty one.
func (l *Level) HasUID(actor, component, uid string) bool {
	if uid == "" {
		return false
	}
	for _, table := range l.TablesOf(actor, component) {
		if _, has := table.AddedWithUID(uid); has {
			return true
		}
	}
	return false
}
