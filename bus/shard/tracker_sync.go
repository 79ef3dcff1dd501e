package shard

import (
	"context"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Sync is for a game that changed its list without telling the tracker.
// contents is the whole list, in its order, and of any size. The service matches
// it to the design by place, so a moved instance without an id counts as removed and added,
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
		hash, err := c.stage(ctx, t.asDesign(contents))
		if err != nil {
			return nil, err
		}
		synced.Instances = nil
		synced.Staged = hash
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

// asDesign wraps a list that is too large for a batch, so that it can be staged.
func (t *Tracker) asDesign(contents []*events.Instance) *events.Design {
	// A design must name a mesh, but only this one's instances are read.
	component := &events.Component{Name: t.name.component, Mesh: t.name.component, Instances: contents}
	actor := &events.Actor{Name: t.name.actor, Components: []*events.Component{component}}
	return &events.Design{Actors: []*events.Actor{actor}}
}

// adopt takes contents as what the list holds, for a restore to correct.
func (t *Tracker) adopt(contents []*events.Instance) {
	t.forget()
	// Every design instance needs a record, since any may be missing from the list.
	for id := range t.design.instances {
		t.record(id)
	}
	paired, isPaired := t.pairByID(contents)
	// passed counts the design instances of each place that are spoken for, by the id of the first one there.
	passed := map[uint32]int{}
	nextAt := func(at geom.Vec) *record {
		ids := t.design.stackAt(at)
		for len(ids) > 0 && passed[ids[0]] < len(ids) {
			id := int(ids[passed[ids[0]]])
			passed[ids[0]]++
			if !isPaired[id] {
				return t.record(id)
			}
		}
		return t.newRecord()
	}
	for i, instance := range contents {
		r := paired[i]
		if r == nil {
			r = nextAt(geom.At(instance.At))
		}
		r.shown = plain(instance).clone()
		t.order.Append(r.id)
	}
}

// pairByID finds skinned design instances wherever they stand, as the service does. It returns
// their records by the index in contents, and the set of those records' ids.
func (t *Tracker) pairByID(contents []*events.Instance) (paired map[int]*record, isPaired map[int]bool) {
	paired = map[int]*record{}
	isPaired = map[int]bool{}
	for i, instance := range contents {
		if instance.Id == nil {
			continue
		}
		id, designed := t.design.skinned[*instance.Id]
		if designed && !isPaired[id] {
			paired[i] = t.record(id)
			isPaired[id] = true
		}
	}
	return paired, isPaired
}
