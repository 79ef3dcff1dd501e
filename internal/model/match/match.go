// Package match pairs changes with the instances of a design by place (U1).
package match

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
)

// None stands for the instance of a change that has no match.
const None = -1

// Change names an instance as an older design had it.
type Change struct {
	At  geom.Vec
	Nth uint32
	// ID is a skinned instance's id, or nil.
	ID *int32
}

// Instances returns each change's instance in to, or None.
//
// Matching is one to one. Ids go first; then pairs of places within reach,
// the closest first and, among equals, by the change's place and then the
// design's. In a stack a change keeps its nth if that member is free, and
// otherwise takes the lowest free one. Only changes with equal keys depend on their order.
func Instances(changes []Change, to *design.Component, reach geom.Reach) []int {
	m := matcher{changes: changes, to: to, reach: reach, result: slices.Repeat([]int{None}, len(changes))}
	if to == nil || to.Len() == 0 {
		return m.result
	}
	m.taken, m.stacks = make([]bool, to.Len()), map[int]*stack{}
	m.targets = to.Tree().Pool()

	order := make([]int, len(changes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(changes[a].At.Compare(changes[b].At), cmp.Compare(changes[a].Nth, changes[b].Nth), cmp.Compare(a, b))
	})
	m.pairByDistance(m.pairExactly(m.pairByID(order)))
	return m.result
}

type matcher struct {
	changes []Change
	to      *design.Component
	reach   geom.Reach
	result  []int

	taken []bool
	// targets holds the design's places that still have a free instance.
	targets *geom.Pool
	stacks  map[int]*stack
}

// stack is the progress of a design place that holds several instances.
type stack struct{ taken, lowestFree int }

// pairByID returns the changes that are left.
func (m *matcher) pairByID(order []int) []int {
	return slices.DeleteFunc(order, func(change int) bool {
		c := m.changes[change]
		if c.ID == nil {
			return false
		}
		instance, ok := m.to.WithIDNear(*c.ID, c.At, m.reach)
		if !ok || m.taken[instance] {
			return false
		}
		place, _ := m.to.Locate(instance)
		m.assign(change, place, instance)
		return true
	})
}

// pairExactly settles the pairs at no distance, which none can beat, and returns the rest by place.
func (m *matcher) pairExactly(order []int) map[geom.Vec][]int {
	waiting := map[geom.Vec][]int{}
	for len(order) > 0 {
		at, size := m.changes[order[0]].At, 1
		for size < len(order) && m.changes[order[size]].At == at {
			size++
		}
		group := order[:size]
		if place, ok := m.to.Exactly(at); ok {
			group = m.pair(group, place)
		}
		if order = order[size:]; len(group) > 0 {
			waiting[at] = group
		}
	}
	return waiting
}

// pairByDistance follows chains of nearest neighbours. Two places that are each
// other's nearest are a pair that closest-first would make too, and a chain
// finds all such pairs in a linear number of queries, however many compete.
func (m *matcher) pairByDistance(waiting map[geom.Vec][]int) {
	places := make([]geom.Vec, 0, len(waiting))
	for at := range waiting {
		places = append(places, at) // The order shapes the tree, but no answer.
	}
	tree := geom.NewTree(places)
	sources := tree.Pool()
	groups := make([][]int, len(places))
	for source, at := range places {
		groups[source] = waiting[at]
	}

	// A chain holds a source, its nearest target, that one's nearest source, and so on.
	var chain []int
	for start := range places {
		for len(chain) > 0 || len(groups[start]) > 0 {
			if len(chain) == 0 {
				chain = append(chain, start)
			}
			last := len(chain) - 1
			var next int
			var ok bool
			if last%2 == 0 {
				next, ok = m.targets.Nearest(places[chain[last]], m.reach)
			} else {
				next, ok = sources.Nearest(m.to.Place(chain[last]), m.reach)
			}
			switch {
			case !ok: // Only a chain's start can be out of everyone's reach.
				groups[start], chain = nil, chain[:0]
				sources.Take(start)
			case last == 0 || next != chain[last-1]:
				chain = append(chain, next)
			default:
				source, target := chain[last-last%2], chain[last-1+last%2]
				if groups[source] = m.pair(groups[source], target); len(groups[source]) == 0 {
					sources.Take(source)
				}
				chain = chain[:last-1]
			}
		}
	}
}

// pair gives a place's free instances to a group of changes, which is in the
// order of nth, and returns those that are left.
func (m *matcher) pair(group []int, place int) []int {
	first, size := m.to.Stack(place)
	// Only the changes with a low enough nth are looked at, so that a tall stack
	// spread over many places isn't scanned for each.
	low, _ := slices.BinarySearchFunc(group, size, func(change, size int) int { return cmp.Compare(int(m.changes[change].Nth), size) })
	kept := low
	for i := range low {
		if own := first + int(m.changes[group[i]].Nth); !m.taken[own] {
			m.assign(group[i], place, own)
		}
	}
	for i := low - 1; i >= 0; i-- {
		if m.result[group[i]] == None {
			kept--
			group[kept] = group[i]
		}
	}
	for group = group[kept:]; len(group) > 0; group = group[1:] {
		instance, ok := m.lowestFree(place)
		if !ok {
			break
		}
		m.assign(group[0], place, instance)
	}
	return group
}

func (m *matcher) stackAt(place int) *stack {
	if m.stacks[place] == nil {
		m.stacks[place] = new(stack)
	}
	return m.stacks[place]
}

func (m *matcher) lowestFree(place int) (instance int, ok bool) {
	first, size := m.to.Stack(place)
	if size == 1 {
		return first, !m.taken[first]
	}
	s := m.stackAt(place)
	for s.lowestFree < size && m.taken[first+s.lowestFree] {
		s.lowestFree++
	}
	return first + s.lowestFree, s.lowestFree < size
}

func (m *matcher) assign(change, place, instance int) {
	m.result[change], m.taken[instance] = instance, true
	if _, size := m.to.Stack(place); size > 1 {
		s := m.stackAt(place)
		if s.taken++; s.taken < size {
			return
		}
	}
	m.targets.Take(place)
}
