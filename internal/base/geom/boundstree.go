package geom

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// BoundsTree finds among many regions the few that reach a place.
type BoundsTree[T any] struct {
	// items is arranged as a Tree's places are; reach[i] bounds the subtree whose root is i.
	items []Bounded[T]
	reach []Bounds
}

// Bounded is an item of a BoundsTree.
type Bounded[T any] struct {
	Bounds Bounds
	Item   T
}

// NewBoundsTree takes over items.
func NewBoundsTree[T any](items []Bounded[T]) *BoundsTree[T] {
	g := &BoundsTree[T]{items, make([]Bounds, len(items))}
	g.arrange(0, len(items))
	return g
}

func (g *BoundsTree[T]) arrange(from, to int) {
	if from == to {
		return
	}
	middle, all, corners := (from+to)/2, Nowhere(), Nowhere()
	for _, item := range g.items[from:to] {
		all, corners = all.Union(item.Bounds), corners.Union(Bounds{item.Bounds.Min, item.Bounds.Min})
	}
	axis := corners.WidestAxis()
	slices.SortFunc(g.items[from:to], func(a, b Bounded[T]) int { return cmp.Compare(a.Bounds.Min[axis], b.Bounds.Min[axis]) })
	g.reach[middle] = all
	g.arrange(from, middle)
	g.arrange(middle+1, to)
}

// Overlapping yields the items whose bounds overlap b, in no stated order.
func (g *BoundsTree[T]) Overlapping(b Bounds) iter.Seq[T] {
	return func(yield func(T) bool) { g.visit(0, len(g.items), &b, yield) }
}

func (g *BoundsTree[T]) visit(from, to int, b *Bounds, yield func(T) bool) bool {
	middle := (from + to) / 2
	if from == to || !g.reach[middle].Overlaps(*b) {
		return true
	}
	if item := &g.items[middle]; item.Bounds.Overlaps(*b) && !yield(item.Item) {
		return false
	}
	return g.visit(from, middle, b, yield) && g.visit(middle+1, to, b, yield)
}

// Nearest offers each item that may be the nearest to a place, or tie with it. offer returns the square of the least
// distance so far, and no item whose bounds are farther is offered after that.
func (g *BoundsTree[T]) Nearest(to Vec, offer func(T) float64) {
	g.nearest(0, len(g.items), to, math.Inf(1), offer)
}

func (g *BoundsTree[T]) nearest(from, end int, to Vec, least float64, offer func(T) float64) float64 {
	if from == end || g.distanceSquared(from, end, to) > least {
		return least
	}
	middle := (from + end) / 2
	if item := &g.items[middle]; item.Bounds.DistanceSquared(to) <= least {
		least = offer(item.Item)
	}
	near, far := [2]int{from, middle}, [2]int{middle + 1, end}
	if g.distanceSquared(far[0], far[1], to) < g.distanceSquared(near[0], near[1], to) {
		near, far = far, near
	}
	least = g.nearest(near[0], near[1], to, least, offer)
	return g.nearest(far[0], far[1], to, least, offer)
}

// distanceSquared is that from a subtree's bounds to a place.
func (g *BoundsTree[T]) distanceSquared(from, end int, to Vec) float64 {
	if from == end {
		return math.Inf(1)
	}
	return g.reach[(from+end)/2].DistanceSquared(to)
}
