package cow

import (
	"iter"
	"math/bits"
)

// pageBits is how many of an index's bits each page stands for. Its places then fit one word.
const pageBits = 6

// Array is a sparse array. It finds a value without comparing any key, and takes memory by the values that it has.
// It is copied and shared as a [Map] is. [Put] and [Unset] change it.
type Array[V any] struct {
	root *page[V]
	// shift takes an index to its place in the root.
	shift uint
}

// page has 64 places, and holds only those that are in use, in their order. The lowest pages have values, and the others children.
type page[V any] struct {
	owner Owner
	// used has a bit for each place that is in use.
	used     uint64
	size     int
	children []*page[V]
	values   []V
}

// NewArray returns an empty array for the indexes below length.
func NewArray[V any](length int) Array[V] {
	var a Array[V]
	for length > 1<<(a.shift+pageBits) {
		a.shift += pageBits
	}
	return a
}

// bitOf returns the bit of an index's place in a page.
func bitOf(index int, shift uint) uint64 { return 1 << (index >> shift & (1<<pageBits - 1)) }

// position returns where a page keeps the place with that bit, or would.
func (p *page[V]) position(bit uint64) int { return bits.OnesCount64(p.used & (bit - 1)) }

// Len returns the number of values.
func (a Array[V]) Len() int {
	if a.root == nil {
		return 0
	}
	return a.root.size
}

// Get returns the value at an index.
func (a Array[V]) Get(index int) (value V, ok bool) {
	p := a.root
	for shift := a.shift; p != nil; shift -= pageBits {
		bit := bitOf(index, shift)
		if p.used&bit == 0 {
			break
		}
		if shift == 0 {
			return p.values[p.position(bit)], true
		}
		p = p.children[p.position(bit)]
	}
	return value, false
}

// Rank counts the values before an index, which may be the array's length.
func (a Array[V]) Rank(index int) int {
	if index>>a.shift >= 1<<pageBits {
		return a.Len()
	}
	rank := 0
	p := a.root
	for shift := a.shift; p != nil; shift -= pageBits {
		bit := bitOf(index, shift)
		if shift == 0 {
			return rank + p.position(bit)
		}
		for _, child := range p.children[:p.position(bit)] {
			rank += child.size
		}
		p = p.child(bit)
	}
	return rank
}

// child returns nil for a place that is not in use, and for any of a nil page.
func (p *page[V]) child(bit uint64) *page[V] {
	if p == nil || p.used&bit == 0 {
		return nil
	}
	return p.children[p.position(bit)]
}

// Skip yields all but the first n values, in the order of their indexes.
func (a Array[V]) Skip(n int) iter.Seq2[int, V] {
	return func(yield func(int, V) bool) {
		if a.root != nil {
			a.root.walk(0, a.shift, n, yield)
		}
	}
}

// walk goes through a page whose first place has the index first.
func (p *page[V]) walk(first int, shift uint, skip int, yield func(int, V) bool) bool {
	for i, rest := 0, p.used; rest != 0; i, rest = i+1, rest&(rest-1) {
		index := first + bits.TrailingZeros64(rest)<<shift
		if shift == 0 {
			if i >= skip && !yield(index, p.values[i]) {
				return false
			}
			continue
		}
		child := p.children[i]
		if skip < child.size && !child.walk(index, shift-pageBits, skip, yield) {
			return false
		}
		skip = max(skip-child.size, 0)
	}
	return true
}
