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

	// An instance's id is its position in the design, or a later number if it was added.
	order   order.Order
	records map[int]*record
	nextID  int
	freeIDs []int
	ledger
	// strays are the instances of a whole list that came from another build's design.
	strays map[key]*record
	// whole is set if the last state gave a whole list, which may outlive its design.
	whole bool
	// restored is the seq of the last state.
	restored uint64
}

// Key returns the key of the instance at index.
//
// An added instance's nth is a forecast until its event has come back through
// [Level.Apply]. If another shard adds one in exactly that place meanwhile, an
// event made by the forecast names the other's instance.
func (t *Tracker) Key(index int) *events.InstanceKey {
	id := t.order.At(index)
	k := t.keyOf(id)
	return &events.InstanceKey{
		Actor: t.name.actor, Component: t.name.component, At: k.at.Slice(), Nth: k.nth, Added: k.added, Id: t.stackedID(id),
	}
}

// Index returns where in the list the instance with that key is, if it stands.
func (t *Tracker) Index(k *events.InstanceKey) (index int, ok bool) {
	if (componentName{k.GetActor(), k.GetComponent()}) != t.name {
		return 0, false
	}
	r := t.strays[keyIn(k)]
	if k.Added {
		r = pick(t.foreseen(placeOf(k.At)), k.Nth)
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
	return &events.Event{Level: t.level.name, Body: &events.Event_InstanceRemoved{InstanceRemoved: &events.InstanceRemoved{
		Actor: k.Actor, Component: k.Component, At: k.At, Nth: k.Nth, Added: k.Added, Id: k.Id,
	}}}
}

// Changed returns the event for the game's change to the instance at index.
// parts holds only what changed: At for a move, all the custom values if any of
// them, and null for a named value that is gone. Its ID is ignored.
func (t *Tracker) Changed(index int, parts Instance) *events.Event {
	k, parts := t.Key(index), parts.clone()
	parts.ID = nil
	event := &events.Event{Level: t.level.name, Body: &events.Event_InstanceChanged{InstanceChanged: &events.InstanceChanged{
		Actor: k.Actor, Component: k.Component, At: k.At, Nth: k.Nth, Added: k.Added, Id: k.Id, To: parts.At,
		Rotation: parts.Rotation, Scale: parts.Scale, Custom: parts.Custom, Animation: parts.Animation, Values: parts.Values,
	}}}
	if parts.finite() && event.Check() == nil { // Any other will never be logged.
		r := t.record(t.order.At(index))
		t.expect(&act{r, changes, keyIn(k), parts})
		r.shown = r.shown.with(parts)
	}
	return event
}

// Added returns the event for an instance that the game put at the end of its list.
func (t *Tracker) Added(instance Instance) *events.Event {
	instance = instance.clone()
	var r *record
	if id, ok := t.removedSkinned(instance.ID); ok {
		r = t.record(id)
		t.expect(&act{r, adds, r.logged.key, instance})
	} else {
		r = t.newRecord()
		r.logged.key = key{at: placeOf(instance.At), added: true}
		if len(instance.At) == 3 && instance.finite() {
			t.expect(&act{r, adds, r.logged.key, instance})
		}
	}
	r.shown = Instance{}.with(instance)
	t.order.Append(r.id)
	return &events.Event{Level: t.level.name, Body: &events.Event_InstanceAdded{InstanceAdded: &events.InstanceAdded{
		Actor: t.name.actor, Component: t.name.component, At: instance.At, Id: instance.ID, Rotation: instance.Rotation,
		Scale: instance.Scale, Custom: instance.Custom, Animation: instance.Animation, Values: instance.Values,
	}}}
}

// Cleared returns the event for the game's emptying of its list.
func (t *Tracker) Cleared() *events.Event {
	for t.order.Len() > 0 {
		t.remove(t.order.Len() - 1)
	}
	return &events.Event{Level: t.level.name, Body: &events.Event_InstancesCleared{InstancesCleared: &events.InstancesCleared{
		Actor: t.name.actor, Component: t.name.component,
	}}}
}

func (t *Tracker) remove(index int) {
	r := t.record(t.order.At(index))
	if r.expected().standing { // An addition that was never valid has nothing to remove.
		t.expect(&act{record: r, verb: removes, key: t.keyOf(r.id)})
	}
	t.order.Remove(index)
}

func (t *Tracker) keyOf(id int) key {
	if t.design.has(id) {
		return key{at: t.design.place(id), nth: t.design.nth[id]}
	}
	r := t.records[id]
	if len(r.acts) == 0 || !r.logged.key.added {
		return r.logged.key
	}
	place := placeOf(r.shown.At)
	return key{at: place, nth: uint32(max(0, slices.Index(t.foreseen(place), r))), added: true}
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
		t.records[id] = &record{id: id, logged: designed, shown: designed.Instance}
	}
	return t.records[id]
}

func (t *Tracker) newRecord() *record {
	r := &record{id: t.nextID}
	if last := len(t.freeIDs) - 1; last >= 0 {
		r.id, t.freeIDs = t.freeIDs[last], t.freeIDs[:last]
	} else {
		t.nextID++
	}
	t.records[r.id] = r
	return r
}

// forget leaves the tracker knowing only the design, and an empty list.
func (t *Tracker) forget() {
	if t.order = order.Swapping(); t.shifts {
		t.order = order.Shifting()
	}
	t.records, t.ledger, t.strays = map[int]*record{}, newLedger(), map[key]*record{}
	t.nextID, t.freeIDs = len(t.design.instances), nil
}

// keyed is any message that names an instance.
type keyed interface {
	GetAt() []float64
	GetNth() uint32
	GetAdded() bool
}

func keyIn(m keyed) key { return key{placeOf(m.GetAt()), m.GetNth(), m.GetAdded()} }

// placeOf turns a malformed place into one that matches nothing.
func placeOf(at []float64) geom.Vec {
	if len(at) != 3 {
		return geom.Vec{math.NaN(), math.NaN(), math.NaN()}
	}
	return geom.At(at)
}
