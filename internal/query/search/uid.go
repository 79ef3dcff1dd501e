package search

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Named completes a key that has a uid with the place of its instance (I15).
// For one that is gone, that is its last place, and origin is its identity.
func (t *Teller) Named(given *events.InstanceKey) (key *events.InstanceKey, origin uint64, err error) {
	key = &events.InstanceKey{Actor: given.Actor, Component: given.Component, Added: true, Uid: given.Uid}
	for _, table := range t.World.Level(t.Level).TablesOf(key.Actor, key.Component) {
		if found, stands := table.AddedWithUID(key.Uid); stands {
			key.At = found.At.Slice()
			key.Nth = found.Nth
			return key, 0, nil
		}
	}
	isNamed := func(hit Hit, touched kinds.Touch) bool {
		if uidOf(hit.Fact) != key.Uid {
			return false
		}
		key.At = touched.At
		if len(touched.To) > 0 {
			key.At = touched.To
		}
		key.Nth = touched.Nth
		origin = cmp.Or(touched.Origin, hit.Seq)
		return true
	}
	silent := *t
	silent.Tell = func(Hit) bool { return false }
	only := &events.Selection{Actors: []string{key.Actor}, Components: []string{key.Component}}
	_, err = silent.search(only, t.World.Seq, isNamed, never)
	if err == nil && origin == 0 {
		err = events.Errorf(events.NotFound, "%s/%s has no instance with the uid %q, and never had",
			key.Actor, key.Component, key.Uid)
	}
	return key, origin, err
}

func uidOf(fact *events.Event) string {
	return cmp.Or(
		fact.GetInstanceAdded().GetUid(),
		fact.GetInstanceChanged().GetUid(),
		fact.GetInstanceRemoved().GetUid(),
	)
}
