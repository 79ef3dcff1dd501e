package cow

import "slices"

// fanout trades the cost of copying a node against the depth of the tree.
const fanout = 32

// node is a leaf at height 0. Above that, entry i has no value, and its key is
// a lower bound of children[i], except that the first is never consulted.
type node[K Key[K], V any] struct {
	owner    Owner
	height   int
	size     int
	children []*node[K, V]
	entries[K, V]
}

func (n *node[K, V]) ownedBy(owner Owner) *node[K, V] {
	if n.owner == owner {
		return n
	}
	copied := &node[K, V]{owner: owner, height: n.height, size: n.size, children: slices.Clone(n.children)}
	copied.share(&n.entries)
	return copied
}

func (n *node[K, V]) childFor(s *sought[K]) int {
	i, found := n.search(1, s)
	if found {
		return i
	}
	return i - 1
}

func (n *node[K, V]) ownChild(i int) *node[K, V] {
	if n.children[i].owner != n.owner {
		n.children[i] = n.children[i].ownedBy(n.owner)
	}
	return n.children[i]
}

func (n *node[K, V]) insertChild(i int, child *node[K, V]) {
	var none V
	n.insert(i, child.at(0).key, none)
	n.children = slices.Insert(n.children, i, child)
}

func (n *node[K, V]) set(s *sought[K], value V) (old V, replaced bool, sibling *node[K, V]) {
	var at int
	if n.height == 0 {
		if at, replaced = n.search(0, s); replaced {
			e := n.edit(at)
			old, e.value = e.value, value
			return old, true, nil
		}
		n.insert(at, s.key, value)
	} else {
		at = n.childFor(s)
		if old, replaced, sibling = n.ownChild(at).set(s, value); replaced {
			return old, true, nil
		}
		if sibling != nil {
			at++
			n.insertChild(at, sibling)
		}
	}
	n.size++
	switch {
	case n.len() <= fanout:
		return old, false, nil
	case at == fanout: // Keys that come in order leave nodes nearly full.
		return old, false, n.split(fanout - fanout/8)
	default:
		return old, false, n.split(fanout / 2)
	}
}

func (n *node[K, V]) split(keep int) *node[K, V] {
	sibling := &node[K, V]{owner: n.owner, height: n.height}
	n.entries.split(keep, &sibling.entries)
	if n.height == 0 {
		sibling.size = sibling.len()
	} else {
		sibling.children = slices.Clone(n.children[keep:])
		n.children = slices.Delete(n.children, keep, len(n.children))
		for _, child := range sibling.children {
			sibling.size += child.size
		}
	}
	n.size -= sibling.size
	return sibling
}

// remove takes out a key that is there.
func (n *node[K, V]) remove(s *sought[K]) {
	n.size--
	if n.height == 0 {
		i, _ := n.search(0, s)
		n.delete(i)
		return
	}
	i := n.childFor(s)
	child := n.ownChild(i)
	child.remove(s)
	switch {
	case child.size == 0:
		n.dropChild(i)
	case i > 0 && n.children[i-1].len()+child.len() <= fanout/2:
		n.mergeWithNext(i - 1)
	case i+1 < len(n.children) && child.len()+n.children[i+1].len() <= fanout/2:
		n.mergeWithNext(i)
	}
}

func (n *node[K, V]) dropChild(i int) {
	n.delete(i)
	n.children = slices.Delete(n.children, i, i+1)
}

func (n *node[K, V]) mergeWithNext(i int) {
	left, right := n.ownChild(i), n.children[i+1]
	for j := range right.len() {
		e := right.at(j)
		if j == 0 && right.height > 0 {
			e = n.at(i + 1)
		}
		left.insert(left.len(), e.key, e.value)
	}
	left.children = append(left.children, right.children...)
	left.size += right.size
	n.dropChild(i + 1)
}

func (n *node[K, V]) walk(skip int, yield func(K, V) bool) bool {
	for i := skip; i < n.len() && n.height == 0; i++ {
		if e := n.at(i); !yield(e.key, e.value) {
			return false
		}
	}
	for _, child := range n.children {
		if skip < child.size && !child.walk(skip, yield) {
			return false
		}
		skip = max(skip-child.size, 0)
	}
	return true
}

func (n *node[K, V]) walkFrom(s *sought[K], yield func(K, V) bool) bool {
	if n.height == 0 {
		i, _ := n.search(0, s)
		return n.walk(i, yield)
	}
	i := n.childFor(s)
	if !n.children[i].walkFrom(s, yield) {
		return false
	}
	for _, child := range n.children[i+1:] {
		if !child.walk(0, yield) {
			return false
		}
	}
	return true
}
