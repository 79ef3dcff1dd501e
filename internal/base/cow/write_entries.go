package cow

import "slices"

// shareEntries gives n those of another node. Several copies may be made at once, and only the first may add in place.
func (n owned[K, V]) shareEntries(from *entries[K, V]) {
	n.stored = from.stored
	n.shared = true
	n.slots = from.slots
	n.prefixes = from.prefixes
	if from.lent.Swap(true) {
		n.stored = slices.Clip(n.stored)
	}
}

// moveEntries takes them to memory of their own, with room to grow.
func (n owned[K, V]) moveEntries(room int) {
	n.stored = append(make([]entry[K, V], 0, min(n.len()+room, fanout+1)), n.stored...)
	n.shared = false
}

// editEntry returns an entry that may be changed, but for its key.
func (n owned[K, V]) editEntry(i int) *entry[K, V] {
	if n.shared {
		n.moveEntries(fanout / 8)
	}
	return n.at(i)
}

func (n owned[K, V]) insertEntry(i int, key K, value V) {
	count := n.len()
	if count == cap(n.stored) {
		n.moveEntries(max(count, 1))
	}
	copy(n.slots[i+1:], n.slots[i:count])
	copy(n.prefixes[i+1:], n.prefixes[i:count])
	n.stored = append(n.stored, entry[K, V]{key, value})
	n.slots[i] = uint8(count)
	n.prefixes[i] = key.Prefix()
}

// deleteEntry fills the gap with the entry that came last.
func (n owned[K, V]) deleteEntry(i int) {
	gap := n.editEntry(i)
	last := n.len() - 1
	*gap = n.stored[last]
	n.stored[last] = entry[K, V]{}
	n.stored = n.stored[:last]
	n.slots[slices.Index(n.slots[:], uint8(last))] = n.slots[i]
	copy(n.slots[i:], n.slots[i+1:last+1])
	copy(n.prefixes[i:], n.prefixes[i+1:last+1])
}

// splitEntries hands those after the first few to an empty rest.
func (n owned[K, V]) splitEntries(keep int, rest *entries[K, V]) {
	var sorted [fanout + 1]entry[K, V]
	count := n.len()
	for i := range count {
		sorted[i] = *n.at(i)
		n.slots[i] = uint8(i)
		rest.slots[i] = uint8(i)
	}
	if n.shared {
		n.stored = make([]entry[K, V], 0, fanout+1)
		n.shared = false
	}
	clear(n.stored)
	n.stored = append(n.stored[:0], sorted[:keep]...)
	rest.stored = append(make([]entry[K, V], 0, fanout+1), sorted[keep:count]...)
	copy(rest.prefixes[:], n.prefixes[keep:])
}
