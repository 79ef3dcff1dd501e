package shard

import (
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
)

// The game changes its list at once, and the log says only later what came of
// that, perhaps after another shard's change to the same instance. So a tracker
// keeps two things for an instance: what the log says, and the game's own acts
// that the log has yet to show. The list holds the first with the second on top.
// An act is dropped when its fact arrives, or when it can no longer hit its
// instance. Either way the list ends as the log has it.

// key names an instance within its component.
type key struct {
	at    geom.Vec
	nth   uint32
	added bool
}

// status is an instance at one moment.
type status struct {
	standing bool
	key      key
	Instance
}

// record is kept for each instance that play has touched.
type record struct {
	id     int
	logged status
	// acts are the game's, oldest first.
	acts []*act
	// shown is what the list holds, while it holds the instance.
	shown Instance
}

type verb uint8

const (
	removes verb = iota
	changes
	// adds also brings back a removed skinned instance whose id the new one took.
	adds
)

// act is something that the game did and sent.
type act struct {
	record *record
	verb   verb
	// key is the one that the event named.
	key   key
	parts Instance
}

// expected returns what the log will say once it has all of the record's acts.
func (r *record) expected() status {
	s := r.logged
	for _, a := range r.acts {
		s.standing, s.Instance = a.verb != removes, s.with(a.parts)
	}
	return s
}

// hits reports whether the act will apply to its instance if it is the next to be logged.
func (a *act) hits() bool {
	if a.verb == adds {
		return !a.record.logged.standing
	}
	return a.record.logged.standing && a.record.logged.key == a.key
}

// places returns where the act frees or takes an nth among added instances.
func (a *act) places() []geom.Vec {
	switch {
	case !a.key.added:
		return nil
	case a.verb != changes:
		return []geom.Vec{a.key.at}
	case len(a.parts.At) == 0 || geom.At(a.parts.At) == a.key.at:
		return nil
	default:
		return []geom.Vec{a.key.at, geom.At(a.parts.At)}
	}
}

func (a *act) arrivesAt(place geom.Vec) bool {
	return len(a.parts.At) > 0 && geom.At(a.parts.At) == place
}

// ledger knows which added instance has which key.
type ledger struct {
	// stacks holds each place's added instances by nth, as logged. A free nth is nil.
	stacks map[geom.Vec][]*record
	// traffic holds the acts that will change each place's stack, oldest first.
	traffic map[geom.Vec][]*act
}

func newLedger() ledger {
	return ledger{stacks: map[geom.Vec][]*record{}, traffic: map[geom.Vec][]*act{}}
}

// log records what the log now says of an instance.
func (l *ledger) log(r *record, now status) {
	if was := r.logged; was.standing && was.key.added {
		stack := l.stacks[was.key.at]
		stack[was.key.nth] = nil
		for len(stack) > 0 && stack[len(stack)-1] == nil {
			stack = stack[:len(stack)-1]
		}
		store(l.stacks, was.key.at, stack)
	}
	if r.logged = now; now.standing && now.key.added {
		l.stacks[now.key.at] = put(l.stacks[now.key.at], int(now.key.nth), r)
	}
}

// expect records an act of the game's.
func (l *ledger) expect(a *act) {
	a.record.acts = append(a.record.acts, a)
	for _, place := range a.places() {
		l.traffic[place] = append(l.traffic[place], a)
	}
}

// drop forgets a record's n oldest acts.
func (l *ledger) drop(r *record, n int) {
	for _, a := range r.acts[:n] {
		for _, place := range a.places() {
			store(l.traffic, place, slices.DeleteFunc(l.traffic[place], func(other *act) bool { return other == a }))
		}
	}
	r.acts = r.acts[n:]
}

// foreseen returns a place's stack as it will be once the game's acts are
// logged, unless another shard gets there first.
func (l *ledger) foreseen(place geom.Vec) []*record {
	stack := l.stacks[place]
	if len(l.traffic[place]) > 0 {
		stack = slices.Clone(stack)
	}
	for _, a := range l.traffic[place] {
		if nth := slices.Index(stack, a.record); nth >= 0 {
			stack[nth] = nil
		}
		if a.arrivesAt(place) {
			stack = append(stack, nil)
			stack[slices.Index(stack, nil)] = a.record
		}
	}
	return stack
}

func put(stack []*record, nth int, r *record) []*record {
	for len(stack) <= nth {
		stack = append(stack, nil)
	}
	stack[nth] = r
	return stack
}

func pick(stack []*record, nth uint32) *record {
	if int(nth) >= len(stack) {
		return nil
	}
	return stack[nth]
}

// store keeps no entry for an empty list, so that places are forgotten.
func store[T any](lists map[geom.Vec][]T, place geom.Vec, list []T) {
	if len(list) == 0 {
		delete(lists, place)
	} else {
		lists[place] = list
	}
}
