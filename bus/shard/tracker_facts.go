package shard

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

func (t *Tracker) applyRemoval(fact *events.InstanceRemoved, own bool) {
	if r := t.find(keyIn(fact)); r != nil {
		if echo := own && t.echoes(r, removes, Instance{}); echo || !fact.Unmatched {
			t.log(r, t.gone(r))
		}
		t.show(r)
	}
}

func (t *Tracker) applyChange(fact *events.InstanceChanged, own bool) {
	r := t.find(keyIn(fact))
	if r == nil && fact.Revived && !fact.Unmatched {
		r = t.newRecord()
		r.logged = status{key: keyIn(fact), Instance: Instance{At: fact.At, ID: fact.Id}}
		t.strays[r.logged.key] = r
	}
	if r == nil {
		return
	}
	parts, now := partsOf(fact, fact.To, nil, fact.Animation, fact.Values), r.logged
	verb := changes
	if fact.Revived {
		verb, now.standing = adds, true
	}
	echo := own && t.echoes(r, verb, parts)
	if own && !echo && fact.Revived {
		t.abandonAddition(now.ID)
	}
	now.Instance = now.with(parts)
	if t.design.has(r.id) && !t.whole {
		now.Instance = now.withDesigned(t.design.status(r.id).Instance, fact.AsDesigned)
	}
	if fact.Added && len(fact.To) > 0 {
		now.key.at, now.key.nth = geom.At(fact.To), fact.ToNth
	}
	if echo || !fact.Unmatched {
		t.log(r, now)
	}
	t.show(r)
}

func (t *Tracker) applyAddition(fact *events.InstanceAdded, own bool) {
	k := key{geom.At(fact.At), fact.Nth, true}
	var r *record
	switch i := slices.IndexFunc(t.traffic[k.at], func(a *act) bool { return a.verb == adds }); {
	case own && i >= 0:
		r = t.traffic[k.at][i].record
		t.drop(r, 1)
	case fact.Unmatched:
		return
	default:
		if own {
			t.abandonAddition(fact.Id)
		}
		r = t.newRecord()
	}
	t.log(r, status{true, k, Instance{}.with(partsOf(fact, fact.At, fact.Id, fact.Animation, fact.Values))})
	t.show(r)
}

// applyDecision takes one entry of a decision, and logs the outcome for its instance.
func (t *Tracker) applyDecision(entry *events.UndoneChange, outcome func(*Tracker, *record) status) {
	if entry.Unmatched {
		return
	}
	if r := t.find(keyIn(entry)); r != nil {
		t.log(r, outcome(t, r))
		t.show(r)
	}
}

// find returns the record of the instance that the log names by k, or nil if the build lacks it.
func (t *Tracker) find(k key) *record {
	if k.added {
		return pick(t.stacks[k.at], k.nth)
	}
	if r := t.strays[k]; r != nil {
		return r
	}
	if id, ok := t.design.find(k); ok {
		return t.record(id)
	}
	return nil
}

// undone returns an instance's status without play: as designed, or absent.
func (t *Tracker) undone(r *record) status {
	if t.design.has(r.id) {
		return t.design.status(r.id)
	}
	return status{key: r.logged.key}
}

// gone returns the status of a removed instance, which loses its changes.
func (t *Tracker) gone(r *record) status {
	s := t.undone(r)
	s.standing = false
	return s
}

// echoes reports whether a fact of the shard's own is one of the record's acts,
// and drops the acts that are settled by it. Facts come in the order of the
// acts, so earlier ones were left out. If it is none of them, the service read
// the acts otherwise than the tracker, and the log's word stands.
func (t *Tracker) echoes(r *record, v verb, parts Instance) bool {
	i := slices.IndexFunc(r.acts, func(a *act) bool { return a.verb == v && (v != changes || a.parts.equal(parts)) })
	if i < 0 {
		t.drop(r, len(r.acts))
		return false
	}
	t.drop(r, i+1)
	return true
}

// abandonAddition drops the game's addition of a skinned instance, when the
// tracker foresaw wrongly whether it would take a removed one's place.
func (t *Tracker) abandonAddition(skinned *int32) {
	if skinned == nil {
		return
	}
	for _, r := range t.records {
		if len(r.acts) > 0 && r.acts[0].verb == adds && samePointee(r.acts[0].parts.ID, skinned) {
			t.drop(r, len(r.acts))
			t.show(r)
			return
		}
	}
}

// show makes the list hold what is expected of an instance, and ends a record that says nothing any more.
func (t *Tracker) show(r *record) {
	for len(r.acts) > 0 && !r.acts[0].hits() {
		t.drop(r, 1)
	}
	want := r.expected()
	switch index, listed := t.order.Index(r.id); {
	case listed && !want.standing:
		t.order.Remove(index)
		t.list.Remove(index)
	case !listed && want.standing:
		t.order.Append(r.id)
		t.list.Add(want.Instance)
	case listed && !want.equal(r.shown):
		t.list.Set(index, want.Instance)
	}
	r.shown = want.Instance

	switch {
	case len(r.acts) > 0:
	case !t.design.has(r.id) && !want.standing:
		delete(t.records, r.id)
		if t.strays[r.logged.key] == r {
			delete(t.strays, r.logged.key)
		}
		t.freeIDs = append(t.freeIDs, r.id)
	case t.design.has(r.id) && want.standing && want.equal(t.design.status(r.id).Instance):
		delete(t.records, r.id)
	}
}
