package design

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
)

// placeTable finds a place's number in constant time, at six bytes a place; a
// Go map would take over forty. A slot holds a number plus one.
type placeTable []uint32

func newPlaceTable(places int) placeTable { return make(placeTable, places+places/2+1) }

// salt keeps a crafted design from filling one run of slots. It reaches no result.
var salt = rand.Uint64()

// slot returns the slot that holds at, or the empty one where it belongs.
func (t placeTable) slot(places []geom.Vec, at geom.Vec) *uint32 {
	hash := salt
	for _, v := range at {
		high, low := bits.Mul64(hash^math.Float64bits(v), 0x9e3779b97f4a7c15)
		hash = high ^ low
	}
	i, _ := bits.Mul64(hash, uint64(len(t)))
	for t[i] != 0 && places[t[i]-1] != at {
		if i++; i == uint64(len(t)) {
			i = 0
		}
	}
	return &t[i]
}

// Stacks is a set of instances grouped by place. Instances are numbered so
// that each place's are consecutive and in their given order.
type Stacks struct {
	tree  geom.Tree
	table placeTable
	// first holds the first instance of each place, then the total. It is nil if no place holds two.
	first []uint32
}

// NewStacks groups places. It also returns the number that each one's instance got.
func NewStacks(places []geom.Vec) (*Stacks, []uint32) {
	distinct := make([]geom.Vec, 0, len(places))
	seen := newPlaceTable(len(places))
	for _, at := range places {
		if slot := seen.slot(distinct, at); *slot == 0 {
			distinct = append(distinct, at)
			*slot = uint32(len(distinct))
		}
	}
	if len(distinct) < len(places) {
		distinct = append([]geom.Vec(nil), distinct...)
	}
	s := &Stacks{tree: geom.NewTree(distinct), table: newPlaceTable(len(distinct))}
	for i, at := range distinct {
		*s.table.slot(distinct, at) = uint32(i + 1)
	}

	numbers := make([]uint32, len(places))
	for i, at := range places {
		numbers[i] = *s.table.slot(distinct, at) - 1
	}
	if len(distinct) < len(places) {
		s.numberWithinPlaces(numbers)
	}
	return s, numbers
}

// numberWithinPlaces turns the numbers of places into those of instances.
func (s *Stacks) numberWithinPlaces(numbers []uint32) {
	s.first = make([]uint32, len(s.tree.Places())+1)
	for _, place := range numbers {
		s.first[place+1]++
	}
	for place := range len(s.first) - 1 {
		s.first[place+1] += s.first[place]
	}
	next := append([]uint32(nil), s.first...)
	for i, place := range numbers {
		numbers[i] = next[place]
		next[place]++
	}
}

// Tree returns the tree of the distinct places.
func (s *Stacks) Tree() *geom.Tree { return &s.tree }

// Place returns the place with that number.
func (s *Stacks) Place(place int) geom.Vec { return s.tree.Places()[place] }

// Exactly returns the number of the place that is exactly at.
func (s *Stacks) Exactly(at geom.Vec) (place int, ok bool) {
	place = int(*s.table.slot(s.tree.Places(), at)) - 1
	return place, place >= 0
}

// Stack returns a place's first instance and how many it holds.
func (s *Stacks) Stack(place int) (first, size int) {
	if s.first == nil {
		return place, 1
	}
	return int(s.first[place]), int(s.first[place+1] - s.first[place])
}

// Len counts the instances.
func (s *Stacks) Len() int {
	if s.first == nil {
		return len(s.tree.Places())
	}
	return int(s.first[len(s.first)-1])
}

// Locate returns an instance's place, and which one it is of that place's.
func (s *Stacks) Locate(instance int) (place int, nth uint32) {
	if s.first == nil {
		return instance, 0
	}
	place, found := slices.BinarySearch(s.first, uint32(instance))
	if !found {
		place--
	}
	return place, uint32(instance) - s.first[place]
}
