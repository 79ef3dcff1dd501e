package shard

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// unclaimed holds, by place, the list's entries that are not of the design, and that a restore has yet to account for.
type unclaimed map[geom.Vec][]*record

// restore brings the list to a component's saved state, and touches only the entries that differ. It has three steps:
//
//  1. Take every record back to the design, and drop all pending edits.
//  2. Confirm what the state says on top of that.
//  3. Reconcile every record. Only this step calls the list.
func (t *Tracker) restore(seq uint64, saved []*events.ComponentState) {
	t.restored = seq
	t.whole = false
	entries := t.revertToDesign()
	for _, component := range saved {
		t.restoreComponent(component, entries)
	}
	for _, r := range t.recordsByID() {
		t.reconcile(r)
	}
}

// revertToDesign takes every record back to the design, and leaves the list as it is.
func (t *Tracker) revertToDesign() unclaimed {
	entries := unclaimed{}
	clear(t.foreign)
	for _, r := range t.recordsByID() {
		t.ledger.dropAllPending(r)
		t.ledger.confirm(r, t.undone(r))
		_, listed := t.order.Index(r.id)
		if listed && !t.design.has(r.id) {
			place := placeOf(r.shown.At)
			entries[place] = append(entries[place], r)
		}
	}
	return entries
}

// restoreComponent confirms the saved state of one of the component's meshes.
func (t *Tracker) restoreComponent(saved *events.ComponentState, entries unclaimed) {
	if saved.WholeList {
		t.restoreWhole(saved.Instances, entries)
	}
	// Removed and changed name design instances, which are in none of the ledger's stacks.
	for _, removed := range saved.Removed {
		r := t.find(keyIn(removed))
		if r != nil {
			r.confirmed.standing = false
		}
	}
	for _, changed := range saved.Changed {
		r := t.find(keyIn(changed))
		if r != nil {
			r.confirmed.Instance = r.confirmed.with(savedParts(changed, nil))
		}
	}
	for _, added := range saved.Added {
		t.restoreUndesigned(added, true, entries)
	}
}

// restoreWhole takes a state that lists all that stands, rather than what differs from the design.
func (t *Tracker) restoreWhole(instances []*events.InstanceState, entries unclaimed) {
	t.whole = true
	for id := range t.design.instances {
		t.record(id).confirmed.standing = false
	}
	for _, saved := range instances {
		id, designed := t.design.find(keyIn(saved))
		if !designed || t.records[id].confirmed.standing {
			// The build has no such instance, or an earlier one of the list has matched it.
			t.restoreUndesigned(saved, saved.Added, entries)
			continue
		}
		parts := savedParts(saved, t.design.instances[id].At)
		t.ledger.confirm(t.records[id], status{standing: true, key: t.keyOf(id), Instance: parts})
	}
}

// restoreUndesigned restores an instance that the build's design lacks. If the
// list has such a one in that place, it keeps its index.
func (t *Tracker) restoreUndesigned(saved *events.InstanceState, added bool, entries unclaimed) {
	now := status{
		standing: true,
		key:      key{at: geom.At(saved.At), nth: saved.Nth, added: added},
		Instance: savedParts(saved, saved.At),
	}
	var r *record
	place := geom.At(now.At)
	if there := entries[place]; len(there) > 0 {
		r = there[0]
		entries[place] = there[1:]
	} else {
		r = t.newRecord()
	}
	t.ledger.confirm(r, now)
	t.noteUID(r, saved.Uid)
	if !added {
		t.foreign[now.key] = r
	}
}

// savedParts returns the parts of a saved instance. Its place is unmoved unless the state says that it has moved.
func savedParts(saved *events.InstanceState, unmoved []float64) Instance {
	return partsOf(saved, orElse(saved.To, unmoved), saved.Id, saved.Animation, saved.Values)
}

// recordsByID returns the records in a fixed order, so that equal states give equal lists.
func (t *Tracker) recordsByID() []*record {
	return slices.SortedFunc(maps.Values(t.records), func(a, b *record) int { return a.id - b.id })
}
