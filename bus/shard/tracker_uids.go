package shard

import "slices"

// An added instance with a uid is named by that, so its key needs no predicting. What can go wrong is its addition,
// which the service leaves out if the uid exists. The game's instance and the log's are then one and the same.
//
// The game may add, remove and add a uid again before it hears of any of that, so one uid can have several records.
// Each of their additions meets one in the log: itself, or the one that it was left out for. So every addition of the
// uid that arrives, from any shard, settles the oldest that is pending.

// withUID returns the record of the instance that has a uid, or will once the pending edits are logged, or nil.
func (t *Tracker) withUID(uid string) *record {
	for _, r := range t.uids[uid] {
		if r.predicted().standing {
			return r
		}
	}
	return nil
}

// noteUID indexes a record under its instance's uid, if that has one.
func (t *Tracker) noteUID(r *record, uid string) {
	if r.uid == uid {
		return
	}
	t.dropUID(r)
	r.uid = uid
	if uid != "" {
		t.uids[uid] = append(t.uids[uid], r)
	}
}

func (t *Tracker) dropUID(r *record) {
	others := slices.DeleteFunc(t.uids[r.uid], func(other *record) bool { return other == r })
	if len(others) == 0 {
		delete(t.uids, r.uid)
	} else {
		t.uids[r.uid] = others
	}
}

// awaitingUID returns the oldest record whose next edit is the game's own addition of a uid, or nil.
func (t *Tracker) awaitingUID(uid string) *record {
	for _, r := range t.uids[uid] {
		if len(r.pending) > 0 && r.pending[0].kind == editAdd {
			return r
		}
	}
	return nil
}

func (t *Tracker) uidOf(id int) string {
	if r := t.records[id]; r != nil {
		return r.uid
	}
	return ""
}

func (t *Tracker) indexOfUID(uid string) (index int, ok bool) {
	r := t.withUID(uid)
	if r == nil {
		return 0, false
	}
	return t.order.Index(r.id)
}
