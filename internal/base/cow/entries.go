package cow

import (
	"slices"
	"sync/atomic"
)

type entry[K, V any] struct {
	key   K
	value V
}

// entries are those of one node. They lie in the order in which they came, so that a copy of the node can
// share them and add its own at the end. Most writes are such additions, and move no other entry.
type entries[K Key[K], V any] struct {
	stored []entry[K, V]
	// shared is set while an older node reads the same entries, and lent once a newer one has the room after them.
	shared bool
	lent   atomic.Bool
	// slots and prefixes are in the order of the keys. Lying in the node itself, they spare a search most of its cache misses.
	slots    [fanout + 1]uint8
	prefixes [fanout + 1]uint64
}

func (e *entries[K, V]) len() int { return len(e.stored) }

func (e *entries[K, V]) at(i int) *entry[K, V] { return &e.stored[e.slots[i]] }

// share makes e a copy of from. Several copies may be made at once, and only the first may add in place.
func (e *entries[K, V]) share(from *entries[K, V]) {
	e.stored, e.shared, e.slots, e.prefixes = from.stored, true, from.slots, from.prefixes
	if from.lent.Swap(true) {
		e.stored = slices.Clip(e.stored)
	}
}

// move takes the entries to memory of their own, with room to grow.
func (e *entries[K, V]) move(room int) {
	e.stored, e.shared = append(make([]entry[K, V], 0, min(e.len()+room, fanout+1)), e.stored...), false
}

// edit returns an entry that may be changed, but for its key.
func (e *entries[K, V]) edit(i int) *entry[K, V] {
	if e.shared {
		e.move(fanout / 8)
	}
	return e.at(i)
}

func (e *entries[K, V]) insert(i int, key K, value V) {
	n := e.len()
	if n == cap(e.stored) {
		e.move(max(n, 1))
	}
	copy(e.slots[i+1:], e.slots[i:n])
	copy(e.prefixes[i+1:], e.prefixes[i:n])
	e.stored, e.slots[i], e.prefixes[i] = append(e.stored, entry[K, V]{key, value}), uint8(n), key.Prefix()
}

// delete fills the gap with the entry that came last.
func (e *entries[K, V]) delete(i int) {
	gap, last := e.edit(i), e.len()-1
	*gap, e.stored[last] = e.stored[last], entry[K, V]{}
	e.stored, e.slots[slices.Index(e.slots[:], uint8(last))] = e.stored[:last], e.slots[i]
	copy(e.slots[i:], e.slots[i+1:last+1])
	copy(e.prefixes[i:], e.prefixes[i+1:last+1])
}

// split hands the entries after the first few to an empty rest.
func (e *entries[K, V]) split(keep int, rest *entries[K, V]) {
	var sorted [fanout + 1]entry[K, V]
	n := e.len()
	for i := range n {
		sorted[i], e.slots[i], rest.slots[i] = *e.at(i), uint8(i), uint8(i)
	}
	if e.shared {
		e.stored, e.shared = make([]entry[K, V], 0, fanout+1), false
	}
	clear(e.stored)
	e.stored, rest.stored = append(e.stored[:0], sorted[:keep]...), append(make([]entry[K, V], 0, fanout+1), sorted[keep:n]...)
	copy(rest.prefixes[:], e.prefixes[keep:])
}

// sought is a key being looked for.
type sought[K any] struct {
	key    K
	prefix uint64
}

func seek[K Key[K]](key K) sought[K] { return sought[K]{key, key.Prefix()} }

// search returns where a key is or belongs, among the keys from low on.
func (e *entries[K, V]) search(low int, s *sought[K]) (int, bool) {
	for low < e.len() && e.prefixes[low] < s.prefix {
		low++
	}
	high := low
	for high < e.len() && e.prefixes[high] == s.prefix {
		high++
	}
	for low < high {
		middle := (low + high) / 2
		switch order := e.at(middle).key.Compare(s.key); {
		case order < 0:
			low = middle + 1
		case order > 0:
			high = middle
		default:
			return middle, true
		}
	}
	return low, false
}
