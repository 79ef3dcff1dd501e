package shard

import (
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
)

// A tracker does client-side prediction, with the world's log as the authority.
//
// The game changes its list at once. The log says only later what came of that, perhaps after another shard's change to
// the same instance. The goal is that the game never waits, and that every shard's list still ends as the log has it.
//
// So for each instance that play has touched, a tracker keeps a record of two things: the status that the log has
// confirmed, and the game's edits that are still pending. The confirmed status with the pending edits on top is the
// prediction.
//
//  1. When the game makes an edit, that becomes pending. The list already shows it.
//  2. When a fact arrives, from any shard, it changes the confirmed status. If it is the echo of one of this shard's
//     edits, that edit is no longer pending.
//  3. The tracker then reconciles. It drops the pending edits that the service will leave out, since their instance is
//     no longer as they name it. If the list now differs from the prediction, it corrects the list.
//
// The invariant: between calls to the tracker, the list holds the prediction for each instance. An edit ends by its
// echo or by being dropped, and once none is pending the prediction is what the log says. [Tracker] names the
// exception, which is an edit that the service leaves out for a reason that the tracker can't see.
//
// Keys need predicting too. An added instance is named by its place and its nth there, and the service gives it the
// lowest nth that is free when the addition is logged. But the game may edit that instance again before the echo, and
// that event needs a key. The ledger exists to say which it will be.

// key names an instance within its component.
type key struct {
	at geom.Vec
	// nth tells apart the instances in one place. Those of the design and those added in play are counted separately.
	nth   uint32
	added bool
}

// status is an instance at one moment.
type status struct {
	// standing is false for an instance that has been removed, or has yet to be added.
	standing bool
	key      key
	Instance
}

// holdsNth reports whether the instance takes up an nth among the added instances of its place.
func (s status) holdsNth() bool { return s.standing && s.key.added }

// record is what a tracker knows of an instance that play has touched.
type record struct {
	id int
	// uid is an added instance's, if it has one.
	uid string
	// confirmed is what the log says.
	confirmed status
	// pending has the game's edits that the log has yet to show, oldest first. Only the ledger changes it.
	pending []*edit
	// shown is what the list holds, while it holds the instance.
	shown Instance
	// astray is true if the game has since made a change that can't be logged, so that the list doesn't hold shown.
	astray bool
}

// predicted returns what the log will say once it has all of the pending edits. Its key is still the confirmed one.
func (r *record) predicted() status {
	s := r.confirmed
	for _, e := range r.pending {
		s.standing = e.kind != editRemove
		s.Instance = s.with(e.parts)
	}
	return s
}

type editKind uint8

const (
	editRemove editKind = iota
	editChange
	// editAdd also brings back a removed skinned instance whose id the new one took.
	editAdd
)

// edit is something that the game did to an instance, and sent.
type edit struct {
	record *record
	kind   editKind
	// key is the one that the event named.
	key key
	// parts holds what the edit sets.
	parts Instance
}

// applies reports whether the edit would take effect on its instance if it were the next to be logged.
func (e *edit) applies() bool {
	confirmed := &e.record.confirmed
	if e.kind == editAdd {
		return !confirmed.standing
	}
	return confirmed.standing && (confirmed.key == e.key || e.record.uid != "")
}

// places returns where the edit frees or takes an nth among added instances.
func (e *edit) places() []geom.Vec {
	switch {
	case !e.key.added:
		return nil // A design instance keeps its key wherever it goes.
	case e.kind != editChange:
		return []geom.Vec{e.key.at}
	case len(e.parts.At) == 0 || e.arrivesAt(e.key.at):
		return nil // The change is no move.
	default:
		return []geom.Vec{e.key.at, geom.At(e.parts.At)}
	}
}

// arrivesAt reports whether the edit puts its instance in a place.
func (e *edit) arrivesAt(place geom.Vec) bool {
	return len(e.parts.At) > 0 && geom.At(e.parts.At) == place
}

// ledger indexes the records of added instances by place, to tell which has which key, now and once the pending edits
// are logged. Neither of its maps has an entry for an empty list.
type ledger struct {
	// stacks holds the confirmed instances of each place.
	stacks map[geom.Vec]stack
	// pendingAt holds the edits that will change each place's stack, oldest first.
	pendingAt map[geom.Vec][]*edit
}

func newLedger() ledger {
	return ledger{stacks: map[geom.Vec]stack{}, pendingAt: map[geom.Vec][]*edit{}}
}

// confirm records what the log now says of an instance.
func (l *ledger) confirm(r *record, now status) {
	if r.confirmed.holdsNth() {
		old := r.confirmed.key
		setOrDelete(l.stacks, old.at, l.stacks[old.at].free(old.nth))
	}
	r.confirmed = now
	if now.holdsNth() {
		l.stacks[now.key.at] = l.stacks[now.key.at].put(now.key.nth, r)
	}
}

// addPending records an edit of the game's.
func (l *ledger) addPending(e *edit) {
	e.record.pending = append(e.record.pending, e)
	for _, place := range e.places() {
		l.pendingAt[place] = append(l.pendingAt[place], e)
	}
}

// dropPending forgets a record's n oldest edits.
func (l *ledger) dropPending(r *record, n int) {
	for _, e := range r.pending[:n] {
		for _, place := range e.places() {
			others := slices.DeleteFunc(l.pendingAt[place], func(other *edit) bool { return other == e })
			setOrDelete(l.pendingAt, place, others)
		}
	}
	r.pending = r.pending[n:]
}

func (l *ledger) dropAllPending(r *record) { l.dropPending(r, len(r.pending)) }

// pendingAddition returns the record of the oldest pending addition in a place under a uid or none, or nil.
func (l *ledger) pendingAddition(place geom.Vec, uid string) *record {
	for _, e := range l.pendingAt[place] {
		if e.kind == editAdd && e.record.uid == uid {
			return e.record
		}
	}
	return nil
}

// predictedStack returns a place's stack as it will be once the pending edits are logged, unless another shard gets
// there first. It plays them through as the service will. The caller must not change the result.
func (l *ledger) predictedStack(place geom.Vec) stack {
	pending := l.pendingAt[place]
	if len(pending) == 0 {
		return l.stacks[place]
	}
	s := slices.Clone(l.stacks[place])
	for _, e := range pending {
		if nth := slices.Index(s, e.record); nth >= 0 {
			s[nth] = nil
		}
		if e.arrivesAt(place) {
			s = s.put(s.lowestFree(), e.record)
		}
	}
	return s
}

// stack holds the added instances of one place, by nth. A free nth is nil.
type stack []*record

// at returns nil for an nth that is free.
func (s stack) at(nth uint32) *record {
	if int(nth) >= len(s) {
		return nil
	}
	return s[nth]
}

func (s stack) lowestFree() uint32 {
	if nth := slices.Index(s, nil); nth >= 0 {
		return uint32(nth)
	}
	return uint32(len(s))
}

// put gives an nth to a record. Like append, it returns the stack.
func (s stack) put(nth uint32, r *record) stack {
	for len(s) <= int(nth) {
		s = append(s, nil)
	}
	s[nth] = r
	return s
}

// free empties an nth, and returns the stack without any free ones at its end.
func (s stack) free(nth uint32) stack {
	s[nth] = nil
	for len(s) > 0 && s[len(s)-1] == nil {
		s = s[:len(s)-1]
	}
	return s
}

// setOrDelete keeps no entry for an empty list, so that a map doesn't grow with every place that was ever used.
func setOrDelete[List ~[]T, T any](lists map[geom.Vec]List, place geom.Vec, list List) {
	if len(list) == 0 {
		delete(lists, place)
	} else {
		lists[place] = list
	}
}
