package shard

// An added instance with a uid is named by that, so its key needs no predicting. What can go wrong is its addition,
// which the service leaves out if the uid exists. The game's instance and the log's are then one and the same.

// withUID returns the record of the instance that has a uid, or will once the pending edits are logged, or nil.
func (t *Tracker) withUID(uid string) *record {
	r := t.uids[uid]
	if r == nil || !r.predicted().standing {
		return nil
	}
	return r
}

// noteUID indexes a record under its instance's uid, if that has one.
func (t *Tracker) noteUID(r *record, uid string) {
	if r.uid != uid {
		t.dropUID(r)
	}
	r.uid = uid
	// An addition that is pending comes after whatever the log has shown.
	if other := t.uids[uid]; uid != "" && (other == nil || len(other.pending) == 0 || len(r.pending) > 0) {
		t.uids[uid] = r
	}
}

func (t *Tracker) dropUID(r *record) {
	if t.uids[r.uid] == r {
		delete(t.uids, r.uid)
	}
}

// awaitingUID returns the record whose next edit is the game's own addition of a uid, or nil.
func (t *Tracker) awaitingUID(uid string) *record {
	r := t.uids[uid]
	if r == nil || len(r.pending) == 0 || r.pending[0].kind != editAdd {
		return nil
	}
	return r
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
