package order

import (
	"fmt"
	"math/bits"
)

// Shifting returns an empty Order that moves all later ids down to close a gap.
// Its methods take logarithmic time, amortised.
func Shifting() Order { return new(shifting) }

// shifting leaves a hole where an id was, so an id's index is the number of
// filled slots before its own.
type shifting struct {
	slots
	// counts is a Fenwick tree: counts[n-1] is how many of the lowBit(n) slots
	// that end with the nth are filled.
	counts []int32
	filled int
}

func lowBit(n int) int { return n & -n }

func (s *shifting) Len() int         { return s.filled }
func (s *shifting) At(index int) int { return int(s.ids[s.slotAt(index)]) }

func (s *shifting) Index(id int) (int, bool) {
	slot, ok := s.find(id)
	index := 0
	for n := slot; n > 0; n -= lowBit(n) {
		index += int(s.counts[n-1])
	}
	return index, ok
}

func (s *shifting) Append(id int) {
	s.push(id)
	n, count := len(s.ids), int32(1)
	for child := 1; child < lowBit(n); child *= 2 {
		count += s.counts[n-child-1]
	}
	s.counts = append(s.counts, count)
	s.filled++
}

func (s *shifting) Remove(index int) {
	slot := s.slotAt(index)
	s.slotOf[s.ids[slot]], s.ids[slot] = none, none
	for n := slot + 1; n <= len(s.counts); n += lowBit(n) {
		s.counts[n-1]--
	}
	if s.filled--; s.filled < len(s.ids)/2 {
		s.dropHoles()
	}
}

func (s *shifting) slotAt(index int) int {
	if index < 0 || index >= s.filled {
		panic(fmt.Sprintf("index %d is out of range in a list of %d", index, s.filled))
	}
	slot := 0
	for step := 1 << (bits.Len(uint(len(s.counts))) - 1); step > 0; step /= 2 {
		if n := slot + step; n <= len(s.counts) && int(s.counts[n-1]) <= index {
			slot, index = n, index-int(s.counts[n-1])
		}
	}
	return slot
}

func (s *shifting) dropHoles() {
	ids := s.ids
	s.ids, s.counts, s.filled = ids[:0], s.counts[:0], 0
	for _, id := range ids {
		if id != none {
			s.Append(int(id))
		}
	}
}
