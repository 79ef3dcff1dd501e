package cow

import "slices"

// Set and Delete are functions, and not methods, for the sake of build times. Go compiles all of a generic type's
// methods again in each package that sees one of its instances, and most packages only read a world's many maps.

// Set gives key a value, and returns the one that it had.
func Set[K Key[K], V any](m *Map[K, V], owner Owner, key K, value V) (old V, replaced bool) {
	if m.root == nil {
		m.root = &node[K, V]{owner: owner}
	}
	root := own(&m.root, owner)
	old, replaced, sibling := root.set(new(seek(key)), value)
	if sibling != nil {
		m.root = &node[K, V]{owner: owner, height: root.height + 1, size: root.size + sibling.size}
		above := own(&m.root, owner)
		above.insertChild(0, root.node)
		above.insertChild(1, sibling)
	}
	return old, replaced
}

// Delete removes key, and returns the value that it had.
func Delete[K Key[K], V any](m *Map[K, V], owner Owner, key K) (old V, deleted bool) {
	if old, deleted = m.Get(key); !deleted {
		return old, false
	}
	own(&m.root, owner).remove(new(seek(key)))
	for len(m.root.children) == 1 {
		m.root = m.root.children[0]
	}
	if m.root.size == 0 {
		m.root = nil
	}
	return old, true
}

// owned is a node that no other writer's map has, and so one that may be changed in place.
type owned[K Key[K], V any] struct{ *node[K, V] }

// own replaces a node by a copy, unless it is the owner's already.
func own[K Key[K], V any](place **node[K, V], owner Owner) owned[K, V] {
	if n := *place; n.owner != owner {
		*place = &node[K, V]{owner: owner, height: n.height, size: n.size, children: slices.Clone(n.children)}
		owned[K, V]{*place}.shareEntries(&n.entries)
	}
	return owned[K, V]{*place}
}

func (n owned[K, V]) ownChild(i int) owned[K, V] { return own(&n.children[i], n.owner) }

func (n owned[K, V]) insertChild(i int, child *node[K, V]) {
	var none V
	n.insertEntry(i, child.at(0).key, none)
	n.children = slices.Insert(n.children, i, child)
}

func (n owned[K, V]) set(s *sought[K], value V) (old V, replaced bool, sibling *node[K, V]) {
	var at int
	if n.height == 0 {
		if at, replaced = n.search(0, s); replaced {
			e := n.editEntry(at)
			old, e.value = e.value, value
			return old, true, nil
		}
		n.insertEntry(at, s.key, value)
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

func (n owned[K, V]) split(keep int) *node[K, V] {
	sibling := &node[K, V]{owner: n.owner, height: n.height}
	n.splitEntries(keep, &sibling.entries)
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
func (n owned[K, V]) remove(s *sought[K]) {
	n.size--
	if n.height == 0 {
		i, _ := n.search(0, s)
		n.deleteEntry(i)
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

func (n owned[K, V]) dropChild(i int) {
	n.deleteEntry(i)
	n.children = slices.Delete(n.children, i, i+1)
}

func (n owned[K, V]) mergeWithNext(i int) {
	left, right := n.ownChild(i), n.children[i+1]
	for j := range right.len() {
		e := right.at(j)
		if j == 0 && right.height > 0 {
			e = n.at(i + 1)
		}
		left.insertEntry(left.len(), e.key, e.value)
	}
	left.children = append(left.children, right.children...)
	left.size += right.size
	n.dropChild(i + 1)
}
