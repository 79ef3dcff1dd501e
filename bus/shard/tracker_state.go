package shard

import (
	"context"
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// vacancies are the entries of the list that a restore has yet to account for, by place.
type vacancies map[geom.Vec][]*record

// restore brings the list to a component's saved state.
func (t *Tracker) restore(seq uint64, saved []*events.ComponentState) {
	t.restored, t.whole = seq, false
	vacant := t.rewind()
	for _, component := range saved {
		if component.WholeList {
			t.restoreWhole(component.Instances, vacant)
		}
		for _, removed := range component.Removed {
			if r := t.find(keyIn(removed)); r != nil {
				r.logged.standing = false
			}
		}
		for _, changed := range component.Changed {
			if r := t.find(keyIn(changed)); r != nil {
				r.logged.Instance = r.logged.with(savedParts(changed, nil))
			}
		}
		for _, added := range component.Added {
			t.restoreUndesigned(added, true, vacant)
		}
	}
	for _, r := range t.recordsByID() {
		t.show(r)
	}
}

// rewind takes every record back to the design, and leaves the list as it is.
func (t *Tracker) rewind() vacancies {
	vacant := vacancies{}
	clear(t.strays)
	for _, r := range t.recordsByID() {
		t.drop(r, len(r.acts))
		t.log(r, t.undone(r))
		if _, listed := t.order.Index(r.id); listed && !t.design.has(r.id) {
			vacant[placeOf(r.shown.At)] = append(vacant[placeOf(r.shown.At)], r)
		}
	}
	return vacant
}

func (t *Tracker) restoreWhole(instances []*events.InstanceState, vacant vacancies) {
	t.whole = true
	for id := range t.design.instances {
		t.record(id).logged.standing = false
	}
	for _, saved := range instances {
		if id, ok := t.design.find(keyIn(saved)); ok && !t.records[id].logged.standing {
			t.log(t.records[id], status{true, t.keyOf(id), savedParts(saved, t.design.instances[id].At)})
		} else {
			t.restoreUndesigned(saved, saved.Added, vacant)
		}
	}
}

// restoreUndesigned restores an instance that the build's design lacks. If the
// list has such a one in that place, it keeps its index.
func (t *Tracker) restoreUndesigned(saved *events.InstanceState, added bool, vacant vacancies) {
	now := status{true, key{geom.At(saved.At), saved.Nth, added}, savedParts(saved, saved.At)}
	var r *record
	if place := geom.At(now.At); len(vacant[place]) > 0 {
		r, vacant[place] = vacant[place][0], vacant[place][1:]
	} else {
		r = t.newRecord()
	}
	if t.log(r, now); !added {
		t.strays[now.key] = r
	}
}

func savedParts(saved *events.InstanceState, unmoved []float64) Instance {
	return partsOf(saved, orElse(saved.To, unmoved), saved.Id, saved.Animation, saved.Values)
}

// recordsByID gives equal states equal lists, which a map's order would not.
func (t *Tracker) recordsByID() []*record {
	return slices.SortedFunc(maps.Values(t.records), func(a, b *record) int { return a.id - b.id })
}

// Sync is for a game that changed its list without telling the tracker.
// contents is the whole list, in its order, and of any size. The service matches
// it to the design by place, so a moved instance counts as removed and added,
// and what other shards did that the list lacks is undone.
//
// Sync waits for the service, and the list must not change meanwhile. It may
// then be corrected to what was stored. After an error, Sync again before any
// other use of the tracker.
func (t *Tracker) Sync(ctx context.Context, contents []*events.Instance) (*events.Receipt, error) {
	c := t.level.client
	synced := &events.ComponentSynced{Actor: t.name.actor, Component: t.name.component, Instances: contents}
	event := &events.Event{Level: t.level.name, Body: &events.Event_ComponentSynced{ComponentSynced: synced}}
	if event.SizeVT() > maxBodyBytes/2 {
		// A design must name a mesh, but only this one's instances are read.
		carrier := &events.Component{Name: t.name.component, Mesh: t.name.component, Instances: contents}
		hash, err := c.stage(ctx, &events.Design{Actors: []*events.Actor{{Name: t.name.actor, Components: []*events.Component{carrier}}}})
		if err != nil {
			return nil, err
		}
		synced.Instances, synced.Staged = nil, hash
	}
	receipt, err := c.Write(ctx, event)
	if err != nil {
		return nil, err
	}
	state, err := c.state(ctx, t.level.name)
	if err != nil {
		return nil, err
	}
	t.adopt(contents)
	t.restore(state.Seq, t.level.components(state)[t.name])
	return receipt, nil
}

// adopt takes contents as what the list holds, for a restore to correct.
func (t *Tracker) adopt(contents []*events.Instance) {
	t.forget()
	// Every design instance needs a record, since any may be missing from the list.
	for id := range t.design.instances {
		t.record(id)
	}
	taken := map[uint32]int{} // of each stack, by its first member
	for _, instance := range contents {
		var r *record
		if stack := t.design.stackAt(geom.At(instance.At)); len(stack) > 0 && taken[stack[0]] < len(stack) {
			r = t.record(int(stack[taken[stack[0]]]))
			taken[stack[0]]++
		} else {
			r = t.newRecord()
		}
		r.shown = plain(instance).clone()
		t.order.Append(r.id)
	}
}
