package cow

import "sync/atomic"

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
