package geom

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// Tree is a k-d tree that needs no memory beyond its places: the middle of any
// range is that subtree's root, and the axis it splits is the widest of its cell.
type Tree struct {
	places []Vec
	bounds Bounds
}

// NewTree takes over places, which must be distinct, and reorders them.
func NewTree(places []Vec) Tree {
	t := Tree{places, boundsOf(places)}
	t.arrange(t.root())
	return t
}

// Places returns the places in the order by which the tree numbers them.
func (t *Tree) Places() []Vec { return t.places }

// Bounds returns the least that hold all the places.
func (t *Tree) Bounds() Bounds { return t.bounds }

// cell is a subtree: its range of places, and bounds that hold them.
type cell struct {
	from, to int
	bounds   Bounds
}

func (t *Tree) root() cell { return cell{0, len(t.places), t.bounds} }

func (c *cell) middle() int { return (c.from + c.to) / 2 }

func (t *Tree) split(c *cell, axis int) (low, high cell) {
	middle := c.middle()
	low, high = cell{c.from, middle, c.bounds}, cell{middle + 1, c.to, c.bounds}
	low.bounds.Max[axis], high.bounds.Min[axis] = t.places[middle][axis], t.places[middle][axis]
	return low, high
}

func (t *Tree) arrange(c cell) {
	if c.to-c.from < 2 {
		return
	}
	axis := c.bounds.WidestAxis()
	selectNth(t.places[c.from:c.to], c.middle()-c.from, axis)
	low, high := t.split(&c, axis)
	t.arrange(low)
	t.arrange(high)
}

// selectNth puts the nth place along axis at n, with none greater before it and none less after.
func selectNth(places []Vec, n, axis int) {
	for tries := 4 * bits.Len(uint(len(places))); len(places) > 1; tries-- {
		if tries == 0 { // The pivots have been bad: sorting bounds the cost.
			slices.SortFunc(places, func(a, b Vec) int { return Vec{a[axis]}.Compare(Vec{b[axis]}) })
			return
		}
		pivot := places[len(places)/2][axis]
		i, j := 0, len(places)-1
		for i <= j {
			for places[i][axis] < pivot {
				i++
			}
			for places[j][axis] > pivot {
				j--
			}
			if i <= j {
				places[i], places[j] = places[j], places[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case n <= j:
			places = places[:j+1]
		case n >= i:
			places, n = places[i:], n-i
		default:
			return
		}
	}
}

// Within yields the number of each place inside b.
func (t *Tree) Within(b Bounds) iter.Seq[int] {
	return func(yield func(int) bool) { t.within(t.root(), &b, yield) }
}

func (t *Tree) within(c cell, b *Bounds, yield func(int) bool) bool {
	if c.from == c.to || !c.bounds.Overlaps(*b) {
		return true
	}
	if b.Contains(t.places[c.middle()]) && !yield(c.middle()) {
		return false
	}
	low, high := t.split(&c, c.bounds.WidestAxis())
	return t.within(low, b, yield) && t.within(high, b, yield)
}

// Nearest returns the number of the place nearest p within reach. Among equals it takes the least place.
func (t *Tree) Nearest(p Vec, reach Reach) (int, bool) {
	return (&Pool{tree: t}).Nearest(p, reach)
}

// Pool is a tree's places less those that were taken out.
type Pool struct {
	tree  *Tree
	taken []bool
	// gone counts the taken places of the subtree with that root.
	gone []int32
}

// Pool returns a pool that holds all the places.
func (t *Tree) Pool() *Pool {
	return &Pool{t, make([]bool, len(t.places)), make([]int32, len(t.places))}
}

// Take takes out a place that is still in the pool.
func (p *Pool) Take(place int) {
	p.taken[place] = true
	for c := p.tree.root(); ; {
		middle := c.middle()
		p.gone[middle]++
		switch {
		case place < middle:
			c.to = middle
		case place > middle:
			c.from = middle + 1
		default:
			return
		}
	}
}

// Nearest is [Tree.Nearest] among the places that are left.
func (p *Pool) Nearest(to Vec, reach Reach) (int, bool) {
	s := search{Pool: p, to: to, reach: reach, best: -1, distance: math.Inf(1)}
	root := p.tree.root()
	s.visit(&root)
	return s.best, s.best >= 0
}

type search struct {
	*Pool
	to       Vec
	reach    Reach
	best     int
	distance float64
}

func (s *search) visit(c *cell) {
	if c.from == c.to {
		return
	}
	middle := c.middle()
	if s.gone != nil && int(s.gone[middle]) == c.to-c.from {
		return
	}
	least, within := s.reach.measure(c.bounds.gap(s.to))
	if !within || least > s.distance {
		return
	}
	places := s.tree.places
	if s.taken == nil || !s.taken[middle] {
		d, within := s.reach.Between(places[middle], s.to)
		if within && (d < s.distance || d == s.distance && (s.best < 0 || places[middle].Compare(places[s.best]) < 0)) {
			s.best, s.distance = middle, d
		}
	}
	axis := c.bounds.WidestAxis()
	near, far := s.tree.split(c, axis)
	if s.to[axis] > places[middle][axis] {
		near, far = far, near
	}
	s.visit(&near)
	s.visit(&far)
}
