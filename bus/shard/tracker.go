package shard

import (
	"math"
	"slices"

	"github.com/coppice/coppice/bus/shard/internal/order"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Tracker follows one component's list in the engine, whose indexes change as
// instances go, and knows each instance's lasting key. Both ways take constant
// time for an engine that swaps, and logarithmic time for one that shifts.
//
// The game changes its list first and then tells the tracker, which returns the
// event for it. The game may set that event's player and play time, and must
// send it, in order with the tracker's others. An index out of range panics.
//
// When shards race for an instance, all their lists end as the log has it. A
// change that the service leaves out for another reason, such as a limit, stays
// in the list until the next [Level.Restore].
type Tracker struct {
	level   *Level
	name    componentName
	list    List
	shifts  bool
	spawned bool
	design  designed

	// order mirrors the list: it has the id of the instance at each index. An id lasts while indexes change. It is the
	// instance's position in the design, or a later number if the design lacks it.
	order order.Order
	// nextID and freeIDs give out those later numbers.
	nextID  int
	freeIDs []int

	// records has, by id, the instances that play has touched. ledger.go explains how they are kept.
	records map[int]*record
	ledger  ledger
	// foreign has the instances that are of another build's design, which the log names by keys that this one lacks.
	foreign map[key]*record

	// uids has the records of the added instances that have one, oldest first.
	uids map[string][]*record
	// whole is set if the last state gave a whole list, which may outlive its design.
	whole bool
	// restored is the seq of the last state.
	restored uint64
}

// Key returns the key of the instance at index.
//
// An added instance's nth is a forecast until its event has come back through
// [Level.Apply]. If another shard adds one in exactly that place meanwhile, an
// event made by the forecast names the other's instance. One added by [Tracker.AddedAs] is safe from that.
func (t *Tracker) Key(index int) *events.InstanceKey {
	id := t.order.At(index)
	k := t.keyOf(id)
	return &events.InstanceKey{
		Actor:     t.name.actor,
		Component: t.name.component,
		At:        k.at.Slice(),
		Nth:       k.nth,
		Added:     k.added,
		Id:        t.stackedID(id),
		Uid:       t.uidOf(id),
	}
}

// Index returns where in the list the instance with that key is, if it stands.
func (t *Tracker) Index(k *events.InstanceKey) (index int, ok bool) {
	if (componentName{k.GetActor(), k.GetComponent()}) != t.name {
		return 0, false
	}
	if k.Uid != "" {
		return t.indexOfUID(k.Uid)
	}
	r := t.foreign[keyIn(k)]
	if k.Added {
		r = t.ledger.predictedStack(placeOf(k.At)).at(k.Nth)
	}
	if r != nil {
		return t.order.Index(r.id)
	}
	if id, ok := t.design.find(keyIn(k)); ok {
		return t.order.Index(id)
	}
	return 0, false
}

// Removed returns the event for the game's removal of the instance that was at index.
func (t *Tracker) Removed(index int) *events.Event {
	k := t.Key(index)
	t.remove(index)
	removed := &events.InstanceRemoved{
		Actor:     k.Actor,
		Component: k.Component,
		At:        k.At,
		Nth:       k.Nth,
		Added:     k.Added,
		Id:        k.Id,
		Uid:       k.Uid,
	}
	return &events.Event{Level: t.level.name, Body: &events.Event_InstanceRemoved{InstanceRemoved: removed}}
}

// Changed returns the event for the game's change to the instance at index.
// parts holds only what changed: At for a move, all the custom values if any of
// them, and null for a named value that is gone. Its ID is ignored.
func (t *Tracker) Changed(index int, parts Instance) *events.Event {
	k := t.Key(index)
	parts = parts.clone()
	parts.ID = nil
	changed := &events.InstanceChanged{
		Actor:     k.Actor,
		Component: k.Component,
		At:        k.At,
		Nth:       k.Nth,
		Added:     k.Added,
		Id:        k.Id,
		Uid:       k.Uid,
		To:        parts.At,
		Rotation:  parts.Rotation,
		Scale:     parts.Scale,
		Custom:    parts.Custom,
		Animation: parts.Animation,
		Values:    parts.Values,
	}
	event := &events.Event{Level: t.level.name, Body: &events.Event_InstanceChanged{InstanceChanged: changed}}
	// An invalid change will never be logged, so it must not be left pending.
	r := t.record(t.order.At(index))
	if !parts.finite() || event.Check() != nil {
		r.astray = true
		return event
	}
	t.ledger.addPending(&edit{record: r, kind: editChange, key: keyIn(k), parts: parts})
	r.shown = r.shown.with(parts)
	return event
}

// Added returns the event for an instance that the game put at the end of its list.
func (t *Tracker) Added(instance Instance) *events.Event { return t.AddedAs("", instance) }

// AddedAs is [Tracker.Added] for an instance that the game names. Its key then has that uid, wherever it stands.
// If another shard adds the same uid first, the two are one instance, and the list gets the other's.
// If the list has the uid already, the new entry is removed at once, and the service leaves the event out.
func (t *Tracker) AddedAs(uid string, instance Instance) *events.Event {
	instance = instance.clone()
	if t.withUID(uid) != nil {
		t.list.Remove(t.order.Len())
	} else {
		r := t.predictAddition(uid, instance)
		r.shown = Instance{}.with(instance)
		t.order.Append(r.id)
	}
	added := &events.InstanceAdded{
		Actor:     t.name.actor,
		Component: t.name.component,
		At:        instance.At,
		Id:        instance.ID,
		Rotation:  instance.Rotation,
		Scale:     instance.Scale,
		Custom:    instance.Custom,
		Animation: instance.Animation,
		Values:    instance.Values,
		Uid:       uid,
	}
	return &events.Event{Level: t.level.name, Body: &events.Event_InstanceAdded{InstanceAdded: added}}
}

// predictAddition makes an addition pending, on the record that the service is expected to give it to.
func (t *Tracker) predictAddition(uid string, instance Instance) *record {
	if id, ok := t.removedSkinned(instance.ID); ok && uid == "" {
		// The service will revive the design instance that had this id.
		r := t.record(id)
		t.ledger.addPending(&edit{record: r, kind: editAdd, key: r.confirmed.key, parts: instance})
		return r
	}
	r := t.newRecord()
	r.confirmed.key = key{at: placeOf(instance.At), added: true}
	// An invalid addition will never be logged, but it has an index in the list, and so needs its record.
	if len(instance.At) == 3 && instance.finite() {
		t.ledger.addPending(&edit{record: r, kind: editAdd, key: r.confirmed.key, parts: instance})
		t.noteUID(r, uid)
	}
	return r
}

// Cleared returns the event for the game's emptying of its list.
func (t *Tracker) Cleared() *events.Event {
	for t.order.Len() > 0 {
		t.remove(t.order.Len() - 1)
	}
	cleared := &events.InstancesCleared{Actor: t.name.actor, Component: t.name.component}
	return &events.Event{Level: t.level.name, Body: &events.Event_InstancesCleared{InstancesCleared: cleared}}
}

// remove notes that the game has taken the instance at index out of its list.
func (t *Tracker) remove(index int) {
	r := t.record(t.order.At(index))
	// An addition that was never valid has nothing to remove.
	if r.predicted().standing {
		t.ledger.addPending(&edit{record: r, kind: editRemove, key: t.keyOf(r.id)})
	}
	t.order.Remove(index)
}

// keyOf returns the key by which the game's next event must name an instance.
func (t *Tracker) keyOf(id int) key {
	if t.design.has(id) {
		return key{at: t.design.place(id), nth: t.design.nth[id]}
	}
	r := t.records[id]
	if len(r.pending) == 0 || !r.confirmed.key.added {
		return r.confirmed.key
	}
	// That event will be logged after the pending ones, so it needs the key that they lead to.
	place := placeOf(r.shown.At)
	nth := slices.Index(t.ledger.predictedStack(place), r)
	return key{at: place, nth: uint32(max(0, nth)), added: true}
}

// stackedID returns the skinned id of a design instance that shares its place, as its key holds it.
func (t *Tracker) stackedID(id int) *int32 {
	if !t.design.has(id) || t.design.instances[id].Id == nil || len(t.design.stackAt(t.design.place(id))) == 1 {
		return nil
	}
	return clonePointee(t.design.instances[id].Id)
}

// removedSkinned returns the design instance with that skinned id, if it is not in the list.
func (t *Tracker) removedSkinned(skinned *int32) (id int, ok bool) {
	if skinned == nil {
		return 0, false
	}
	id, designed := t.design.skinned[*skinned]
	_, listed := t.order.Index(id)
	return id, designed && !listed
}

// record returns an instance's record, which a design instance gets when first touched.
func (t *Tracker) record(id int) *record {
	if t.records[id] == nil {
		designed := t.design.status(id)
		t.records[id] = &record{id: id, confirmed: designed, shown: designed.Instance}
	}
	return t.records[id]
}

// newRecord makes the record of an instance that the design lacks.
func (t *Tracker) newRecord() *record {
	r := &record{id: t.nextID}
	if last := len(t.freeIDs) - 1; last >= 0 {
		r.id = t.freeIDs[last]
		t.freeIDs = t.freeIDs[:last]
	} else {
		t.nextID++
	}
	t.records[r.id] = r
	return r
}

// forget leaves the tracker knowing only the design, and an empty list.
func (t *Tracker) forget() {
	if t.shifts {
		t.order = order.Shifting()
	} else {
		t.order = order.Swapping()
	}
	t.nextID = len(t.design.instances)
	t.freeIDs = nil
	t.records = map[int]*record{}
	t.ledger = newLedger()
	t.foreign = map[key]*record{}
	t.uids = map[string][]*record{}
}

// keyed is any message that names an instance.
type keyed interface {
	GetAt() []float64
	GetNth() uint32
	GetAdded() bool
}

func keyIn(m keyed) key {
	return key{at: placeOf(m.GetAt()), nth: m.GetNth(), added: m.GetAdded()}
}

// placeOf turns a malformed place into one that matches nothing.
func placeOf(at []float64) geom.Vec {
	if len(at) != 3 {
		return geom.Vec{math.NaN(), math.NaN(), math.NaN()}
	}
	return geom.At(at)
}
