package cow

import "slices"

// fanout trades the cost of copying a node against the depth of the tree.
const fanout = 32

// node is a leaf at height 0. Above that, keys[i] is a lower bound of
// children[i], except that keys[0] is never consulted.
type node[K Key[K], V any] struct {
	owner    Owner
	height   int
	size     int
	keys     []K
	values   []V
	children []*node[K, V]
	// prefixes are those of the keys. Lying in the node itself, they spare a search most of its cache misses.
	prefixes [fanout + 1]uint64
}

func (n *node[K, V]) ownedBy(owner Owner) *node[K, V] {
	if n.owner == owner {
		return n
	}
	return &node[K, V]{owner, n.height, n.size, roomy(n.keys), roomy(n.values), roomy(n.children), n.prefixes}
}

// roomy copies a list with room to spare, since a copy is made in order to write.
func roomy[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return append(make([]T, 0, min(len(list)+fanout/8, fanout+1)), list...)
}

// insert grows a list no further than a node needs.
func insert[T any](list []T, i int, item T) []T {
	if len(list) == cap(list) && len(list) >= fanout/2 {
		list = append(make([]T, 0, fanout+1), list...)
	}
	return slices.Insert(list, i, item)
}

func (n *node[K, V]) insertKey(i int, key K) {
	copy(n.prefixes[i+1:], n.prefixes[i:len(n.keys)])
	n.keys, n.prefixes[i] = insert(n.keys, i, key), key.Prefix()
}

func (n *node[K, V]) deleteKey(i int) {
	copy(n.prefixes[i:], n.prefixes[i+1:len(n.keys)])
	n.keys = slices.Delete(n.keys, i, i+1)
}

// sought is a key being looked for.
type sought[K any] struct {
	key    K
	prefix uint64
}

func seek[K Key[K]](key K) sought[K] { return sought[K]{key, key.Prefix()} }

// search returns where a key is or belongs, among the keys from low on.
func (n *node[K, V]) search(low int, s *sought[K]) (int, bool) {
	for low < len(n.keys) && n.prefixes[low] < s.prefix {
		low++
	}
	high := low
	for high < len(n.keys) && n.prefixes[high] == s.prefix {
		high++
	}
	for low < high {
		middle := (low + high) / 2
		switch order := n.keys[middle].Compare(s.key); {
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

func (n *node[K, V]) set(s *sought[K], value V) (old V, replaced bool, sibling *node[K, V]) {
	var at int
	if n.height == 0 {
		if at, replaced = n.search(0, s); replaced {
			old, n.values[at] = n.values[at], value
			return old, true, nil
		}
		n.insertKey(at, s.key)
		n.values = insert(n.values, at, value)
	} else {
		at = n.childFor(s)
		if old, replaced, sibling = n.ownChild(at).set(s, value); replaced {
			return old, true, nil
		}
		if sibling != nil {
			at++
			n.insertKey(at, sibling.keys[0])
			n.children = insert(n.children, at, sibling)
		}
	}
	n.size++
	switch {
	case len(n.keys) <= fanout:
		return old, false, nil
	case at == fanout: // Keys that come in order leave nodes nearly full.
		return old, false, n.split(fanout - fanout/8)
	default:
		return old, false, n.split(fanout / 2)
	}
}

func (n *node[K, V]) split(keep int) *node[K, V] {
	sibling := &node[K, V]{owner: n.owner, height: n.height}
	copy(sibling.prefixes[:], n.prefixes[keep:])
	n.keys, sibling.keys = cut(n.keys, keep)
	if n.height == 0 {
		n.values, sibling.values = cut(n.values, keep)
		sibling.size = len(sibling.keys)
	} else {
		n.children, sibling.children = cut(n.children, keep)
		for _, child := range sibling.children {
			sibling.size += child.size
		}
	}
	n.size -= sibling.size
	return sibling
}

func cut[T any](list []T, keep int) (kept, rest []T) {
	rest = append(make([]T, 0, fanout+1), list[keep:]...)
	clear(list[keep:])
	return list[:keep], rest
}

// remove takes out a key that is there.
func (n *node[K, V]) remove(s *sought[K]) {
	n.size--
	if n.height == 0 {
		i, _ := n.search(0, s)
		n.deleteKey(i)
		n.values = slices.Delete(n.values, i, i+1)
		return
	}
	i := n.childFor(s)
	child := n.ownChild(i)
	child.remove(s)
	switch {
	case child.size == 0:
		n.dropChild(i)
	case i > 0 && len(n.children[i-1].keys)+len(child.keys) <= fanout/2:
		n.mergeWithNext(i - 1)
	case i+1 < len(n.children) && len(child.keys)+len(n.children[i+1].keys) <= fanout/2:
		n.mergeWithNext(i)
	}
}

func (n *node[K, V]) dropChild(i int) {
	n.deleteKey(i)
	n.children = slices.Delete(n.children, i, i+1)
}

func (n *node[K, V]) mergeWithNext(i int) {
	left, right := n.ownChild(i), n.children[i+1]
	seam := len(left.keys)
	left.keys = append(left.keys, right.keys...)
	copy(left.prefixes[seam:], right.prefixes[:])
	if left.height > 0 {
		left.keys[seam], left.prefixes[seam] = n.keys[i+1], n.prefixes[i+1]
	}
	left.values = append(left.values, right.values...)
	left.children = append(left.children, right.children...)
	left.size += right.size
	n.dropChild(i + 1)
}

func (n *node[K, V]) walk(skip int, yield func(K, V) bool) bool {
	for i := skip; i < len(n.values); i++ {
		if !yield(n.keys[i], n.values[i]) {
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
