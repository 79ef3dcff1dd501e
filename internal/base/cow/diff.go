package cow

import (
	"cmp"
	"iter"
	"slices"
)

// Change is a key whose value differs between two maps. A side that lacks the key has the zero value.
type Change[K, V any] struct {
	Key      K
	Old, New V
}

// Diff yields what differs, in order. It skips the nodes that the maps share,
// so it costs by the writes between them. Zero values count as absent.
func Diff[K Key[K], V comparable](before, after Map[K, V]) iter.Seq[Change[K, V]] {
	return func(yield func(Change[K, V]) bool) {
		a, b := newCursor(before), newCursor(after)
		for {
			skipShared(&a, &b)
			inA, inB := a.load(), b.load()
			var order int
			switch {
			case inA && inB:
				if order = cmp.Compare(a.leaf.prefixes[a.next], b.leaf.prefixes[b.next]); order == 0 {
					order = a.entry().key.Compare(b.entry().key)
				}
			case inA:
				order = -1
			case inB:
				order = 1
			default:
				return
			}
			var change Change[K, V]
			if order <= 0 {
				change.Key, change.Old = a.take()
			}
			if order >= 0 {
				change.Key, change.New = b.take()
			}
			if change.Old != change.New && !yield(change) {
				return
			}
		}
	}
}

// cursor is the rest of a leaf, and a stack of the subtrees that follow it.
type cursor[K Key[K], V any] struct {
	leaf      *node[K, V]
	next, end int
	pending   []*node[K, V]
}

func newCursor[K Key[K], V any](m Map[K, V]) cursor[K, V] {
	if m.root == nil {
		return cursor[K, V]{}
	}
	return cursor[K, V]{pending: []*node[K, V]{m.root}}
}

// skipShared passes the entries and the subtrees that both cursors come to next, without reading them.
func skipShared[K Key[K], V any](a, b *cursor[K, V]) {
	for {
		for a.inLeaf() && b.inLeaf() && a.entry() == b.entry() {
			a.next, b.next = a.next+1, b.next+1
		}
		if a.inLeaf() || b.inLeaf() || len(a.pending) == 0 || len(b.pending) == 0 {
			return
		}
		switch x, y := a.pending[len(a.pending)-1], b.pending[len(b.pending)-1]; {
		case x == y:
			a.pop()
			b.pop()
		case x.height > y.height:
			a.open()
		case y.height > 0:
			b.open()
		default:
			a.open()
			b.open()
		}
	}
}

func (c *cursor[K, V]) inLeaf() bool { return c.next < c.end }

func (c *cursor[K, V]) entry() *entry[K, V] { return c.leaf.at(c.next) }

func (c *cursor[K, V]) pop() *node[K, V] {
	top := c.pending[len(c.pending)-1]
	c.pending = c.pending[:len(c.pending)-1]
	return top
}

func (c *cursor[K, V]) open() {
	top := c.pop()
	if top.height == 0 {
		c.leaf, c.next, c.end = top, 0, top.len()
	}
	for _, child := range slices.Backward(top.children) {
		c.pending = append(c.pending, child)
	}
}

// load reports whether there is an entry to take.
func (c *cursor[K, V]) load() bool {
	for !c.inLeaf() && len(c.pending) > 0 {
		c.open()
	}
	return c.inLeaf()
}

func (c *cursor[K, V]) take() (K, V) {
	e := c.entry()
	c.next++
	return e.key, e.value
}
