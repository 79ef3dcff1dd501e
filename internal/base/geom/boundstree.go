package geom

import (
	"cmp"
	"iter"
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
