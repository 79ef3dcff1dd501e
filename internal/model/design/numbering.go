package design

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
)

// Numbering numbers a component's instances strip by strip, so that near places have near numbers. That is the
// order of their records' keys too. No number is stored anywhere.
type Numbering struct {
	*Instances
	// numbers is by instance, and instances by number.
	numbers, instances []uint32
}

// Numbering returns the same one each time. It is made on demand, since only components that are played need one.
func (c *Instances) Numbering() *Numbering {
	c.numberOnce.Do(func() { c.numbering = newNumbering(c) })
	return c.numbering
}

func newNumbering(c *Instances) *Numbering {
	n := &Numbering{c, make([]uint32, c.Len()), make([]uint32, 0, c.Len())}
	for _, place := range inStrips(c.Tree().Places()) {
		first, size := c.Stack(place.number)
		for instance := first; instance < first+size; instance++ {
			n.numbers[instance] = uint32(len(n.instances))
			n.instances = append(n.instances, uint32(instance))
		}
	}
	return n
}

type prefixedPlace struct {
	prefix uint64
	number int
}

// inStrips lists places in order. Their prefixes spare the sort nearly every look at one.
func inStrips(places []geom.Vec) []prefixedPlace {
	list := make([]prefixedPlace, len(places))
	for number, at := range places {
		list[number] = prefixedPlace{geom.StripOf(at[0]).Prefix(at[1]), number}
	}
	slices.SortFunc(list, func(a, b prefixedPlace) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return geom.CompareInStrip(places[a.number], places[b.number])
	})
	return list
}

// HasIDs reports whether any instance has an id.
func (n *Numbering) HasIDs() bool { return n.ids != nil }

// NumberOf returns an instance's number.
func (n *Numbering) NumberOf(instance int) int { return int(n.numbers[instance]) }

// NumberAt returns the number of the instance with exactly this key.
func (n *Numbering) NumberAt(at geom.Vec, nth uint32) (int, bool) {
	place, ok := n.Exactly(at)
	if !ok {
		return 0, false
	}
	first, size := n.Stack(place)
	if int(nth) >= size {
		return 0, false
	}
	return n.NumberOf(first + int(nth)), true
}

// Numbered returns the instance with a number.
func (n *Numbering) Numbered(number int) Found { return n.Key(int(n.instances[number])) }
