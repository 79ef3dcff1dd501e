package cow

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

func (n *node[K, V]) childFor(s *sought[K]) int {
	i, found := n.search(1, s)
	if found {
		return i
	}
	return i - 1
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
