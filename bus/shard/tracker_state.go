package shard

import (
	"context"
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/geom"
)

// restore brings the list to a component's saved state.
func (t *Tracker) restore(seq uint64, saved []*events.ComponentState) {
	t.restored = seq
	// An added instance that is still in its place keeps its entry in the list.
	reusable := map[geom.Vec][]*record{}
	for _, r := range t.recordsByID() {
		t.drop(r, len(r.acts))
		now := t.gone(r)
		now.standing = t.design.has(r.id)
		t.log(r, now)
		if _, listed := t.order.Index(r.id); listed && !now.standing {
			reusable[placeOf(r.shown.At)] = append(reusable[placeOf(r.shown.At)], r)
		}
	}
	for _, component := range saved {
		if component.WholeList {
			for id := range t.design.instances {
				t.record(id).logged.standing = false
			}
		}
		for _, removed := range component.Removed {
			if r := t.find(keyIn(removed)); r != nil {
				r.logged.standing = false
			}
		}
		for _, changed := range component.Changed {
			t.restoreDesigned(changed)
		}
		for _, added := range component.Added {
			t.restoreExtra(added, true, reusable)
		}
		for _, listed := range component.Instances {
			if listed.Added || !t.restoreDesigned(listed) {
				t.restoreExtra(listed, listed.Added, reusable)
			}
		}
	}
	for _, r := range t.recordsByID() {
		t.show(r)
	}
}

// recordsByID gives equal states equal lists, which a map's order would not.
func (t *Tracker) recordsByID() []*record {
	return slices.SortedFunc(maps.Values(t.records), func(a, b *record) int { return a.id - b.id })
}

func (t *Tracker) restoreDesigned(saved *events.InstanceState) (found bool) {
	r := t.find(keyIn(saved))
	if r != nil {
		r.logged.standing = true
		r.logged.Instance = r.logged.with(partsOf(saved, saved.To, nil, saved.Animation, saved.Values))
	}
	return r != nil
}

// restoreExtra restores an instance that the build's design lacks.
func (t *Tracker) restoreExtra(saved *events.InstanceState, added bool, reusable map[geom.Vec][]*record) {
	instance := partsOf(saved, orElse(saved.To, saved.At), saved.Id, saved.Animation, saved.Values)
	var r *record
	if place := geom.At(instance.At); len(reusable[place]) > 0 {
		r, reusable[place] = reusable[place][0], reusable[place][1:]
	} else {
		r = t.newRecord()
	}
	t.log(r, status{true, key{geom.At(saved.At), saved.Nth, added}, instance})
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
