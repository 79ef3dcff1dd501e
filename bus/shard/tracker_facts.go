package shard

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// This file takes facts from the log into a tracker: steps 2 and 3 in ledger.go. A fact is "own" if this shard sent it.
//
// An unmatched fact is one for which the service found no instance in its design. It is passed over unless it is an
// echo, which means that this shard's build has the instance and has already changed it.

func (t *Tracker) applyRemoval(fact *events.InstanceRemoved, own bool) {
	r := t.find(keyIn(fact))
	if r == nil {
		return
	}
	echo := false
	if own {
		echo = t.acknowledge(r, editRemove, Instance{})
	}
	if echo || !fact.Unmatched {
		t.ledger.confirm(r, t.gone(r))
	}
	t.reconcile(r)
}

// applyChange also takes a revival, which is how the log shows an addition that took a removed skinned instance's id.
func (t *Tracker) applyChange(fact *events.InstanceChanged, own bool) {
	r := t.find(keyIn(fact))
	if r == nil && fact.Revived && !fact.Unmatched {
		// The service's design has the instance, and this build's doesn't.
		r = t.newRecord()
		r.confirmed = status{key: keyIn(fact), Instance: Instance{At: fact.At, ID: fact.Id}}
		t.foreign[r.confirmed.key] = r
	}
	if r == nil {
		return
	}
	parts := partsOf(fact, fact.To, nil, fact.Animation, fact.Values)
	now := t.changed(r, fact, parts)

	echo := false
	if own {
		kind := editChange
		if fact.Revived {
			kind = editAdd
		}
		echo = t.acknowledge(r, kind, parts)
		if !echo && fact.Revived {
			// The tracker predicted a new instance, and the service revived an old one.
			t.abandonAddition(r.confirmed.ID)
		}
	}
	if echo || !fact.Unmatched {
		t.ledger.confirm(r, now)
	}
	t.reconcile(r)
}

func (t *Tracker) applyAddition(fact *events.InstanceAdded, own bool) {
	k := key{at: geom.At(fact.At), nth: fact.Nth, added: true}
	// An addition names no instance, so its echo is known by its place alone.
	r := t.ledger.pendingAddition(k.at, fact.Uid)
	namesake := t.awaitingUID(fact.Uid)
	switch {
	case namesake != nil: // If it is another's, the service leaves the game's out, and applies its later edits to this one.
		r = namesake
		t.ledger.dropPending(r, 1)
	case own && r != nil:
		t.ledger.dropPending(r, 1)
	case fact.Unmatched:
		return
	case own:
		// The tracker predicted a revival, and the service made a new instance.
		t.abandonAddition(fact.Id)
		r = t.newRecord()
	default:
		r = t.newRecord()
	}
	t.noteUID(r, fact.Uid)
	parts := partsOf(fact, fact.At, fact.Id, fact.Animation, fact.Values)
	t.ledger.confirm(r, status{standing: true, key: k, Instance: Instance{}.with(parts)})
	t.reconcile(r)
}

// applyDecision takes one entry of a compactor's decision. outcome says what becomes of its instance.
func (t *Tracker) applyDecision(entry *events.UndoneChange, outcome func(*Tracker, *record) status) {
	if entry.Unmatched {
		return
	}
	r := t.find(keyIn(entry))
	if r == nil {
		return
	}
	t.ledger.confirm(r, outcome(t, r))
	t.reconcile(r)
}

// find returns the record of the instance that the log names by k, or nil if the build lacks it.
// It makes the record of a design instance that has none yet.
func (t *Tracker) find(k key) *record {
	if k.added {
		return t.ledger.stacks[k.at].at(k.nth)
	}
	if r := t.foreign[k]; r != nil {
		return r
	}
	if id, ok := t.design.find(k); ok {
		return t.record(id)
	}
	return nil
}

// changed returns an instance's status after a change, of which parts holds the new values.
func (t *Tracker) changed(r *record, fact *events.InstanceChanged, parts Instance) status {
	now := r.confirmed
	now.Instance = now.with(parts)
	if fact.Revived {
		now.standing = true
	}
	if t.design.has(r.id) && !t.whole {
		now.Instance = now.withDesigned(t.design.status(r.id).Instance, fact.AsDesigned)
	}
	if fact.Added && len(fact.To) > 0 {
		// An added instance's key goes with it when it moves.
		now.key.at = geom.At(fact.To)
		now.key.nth = fact.ToNth
	}
	return now
}

// undone returns an instance's status without play: as designed, or absent.
func (t *Tracker) undone(r *record) status {
	if t.design.has(r.id) {
		return t.design.status(r.id)
	}
	return status{key: r.confirmed.key}
}

// gone returns the status of a removed instance, which loses its changes.
func (t *Tracker) gone(r *record) status {
	s := t.undone(r)
	s.standing = false
	return s
}

// acknowledge drops the pending edits that one of the shard's own facts settles, and reports whether the fact is the
// echo of one of them.
//
// Facts come in the order of the edits, so the service has left out any edit before the echoed one. If the fact echoes
// none, the service has read the edits otherwise than the tracker did. All are then dropped, and the log's word stands.
func (t *Tracker) acknowledge(r *record, kind editKind, parts Instance) (echo bool) {
	i := slices.IndexFunc(r.pending, func(e *edit) bool {
		return e.kind == kind && (kind != editChange || e.parts.equal(parts))
	})
	if i < 0 {
		t.ledger.dropAllPending(r)
		return false
	}
	t.ledger.dropPending(r, i+1)
	return true
}

// abandonAddition drops the game's addition of a skinned instance, when the
// tracker predicted wrongly whether it would take a removed one's place.
func (t *Tracker) abandonAddition(skinned *int32) {
	if skinned == nil {
		return
	}
	for _, r := range t.records {
		if len(r.pending) == 0 {
			continue
		}
		if oldest := r.pending[0]; oldest.kind == editAdd && samePointee(oldest.parts.ID, skinned) {
			t.ledger.dropAllPending(r)
			t.reconcile(r)
			return
		}
	}
}

// reconcile makes the list hold the prediction for an instance, after its confirmed status may have changed.
// It is the only place where a tracker changes the game's list.
func (t *Tracker) reconcile(r *record) {
	for len(r.pending) > 0 && !r.pending[0].applies() {
		t.ledger.dropPending(r, 1)
	}

	want := r.predicted()
	index, listed := t.order.Index(r.id)
	switch {
	case listed && !want.standing:
		t.order.Remove(index)
		t.list.Remove(index)
	case !listed && want.standing:
		t.order.Append(r.id)
		t.list.Add(want.Instance)
	case listed && (r.astray || !want.equal(r.shown)):
		t.list.Set(index, want.Instance)
	}
	r.shown = want.Instance
	r.astray = false

	if len(r.pending) == 0 {
		t.releaseIfUntouched(r)
	}
}

// releaseIfUntouched forgets a record that says no more than the design does, so that a tracker's records grow only
// with what differs. The record must have no pending edits.
func (t *Tracker) releaseIfUntouched(r *record) {
	if t.design.has(r.id) {
		if r.confirmed.standing && r.confirmed.equal(t.design.status(r.id).Instance) {
			delete(t.records, r.id)
		}
		return
	}
	if r.confirmed.standing {
		return
	}
	delete(t.records, r.id)
	if t.foreign[r.confirmed.key] == r {
		delete(t.foreign, r.confirmed.key)
	}
	t.dropUID(r)
	t.freeIDs = append(t.freeIDs, r.id)
}
