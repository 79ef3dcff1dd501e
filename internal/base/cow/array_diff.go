package cow

import (
	"iter"
	"math/bits"
)

// DiffArrays is [Diff] for two arrays of one length. Either may instead be the zero Array.
func DiffArrays[V comparable](before, after Array[V]) iter.Seq[Change[int, V]] {
	return func(yield func(Change[int, V]) bool) {
		diffPages(before.root, after.root, 0, max(before.shift, after.shift), yield)
	}
}

// diffPages compares two pages, either of which may be nil, whose first places have the index first.
func diffPages[V comparable](a, b *page[V], first int, shift uint, yield func(Change[int, V]) bool) bool {
	if a == b {
		return true
	}
	for rest := a.places() | b.places(); rest != 0; rest &= rest - 1 {
		bit := rest & -rest
		index := first + bits.TrailingZeros64(bit)<<shift
		if shift > 0 {
			if !diffPages(a.child(bit), b.child(bit), index, shift-pageBits, yield) {
				return false
			}
			continue
		}
		change := Change[int, V]{Key: index, Old: a.value(bit), New: b.value(bit)}
		if change.Old != change.New && !yield(change) {
			return false
		}
	}
	return true
}

// places returns the bits of those that are in use. A nil page has none.
func (p *page[V]) places() uint64 {
	if p == nil {
		return 0
	}
	return p.used
}

// value returns the zero value for a place that is not in use.
func (p *page[V]) value(bit uint64) (value V) {
	if p.places()&bit == 0 {
		return value
	}
	return p.values[p.position(bit)]
}
