// Package order mirrors where an engine keeps each instance in its list, as
// instances come and go. Instances are known by small numbers, their ids.
package order

// Order is a list of distinct ids.
type Order interface {
	Len() int
	// At returns the id at index, and panics if there is no such index.
	At(index int) int
	// Index returns where id is, if it is in the list.
	Index(id int) (int, bool)
	// Append puts an id that is not in the list at its end.
	Append(id int)
	// Remove takes out the id at index and closes the gap.
	Remove(index int)
}

const none = -1

// slots is an array of ids that can be searched in constant time.
type slots struct {
	ids    []int32
	slotOf []int32
}

func (s *slots) push(id int) {
	for len(s.slotOf) <= id {
		s.slotOf = append(s.slotOf, none)
	}
	s.slotOf[id] = int32(len(s.ids))
	s.ids = append(s.ids, int32(id))
}

func (s *slots) find(id int) (int, bool) {
	if id >= len(s.slotOf) || s.slotOf[id] == none {
		return 0, false
	}
	return int(s.slotOf[id]), true
}

// Swapping returns an empty Order that fills a gap with its last id. Every
// method takes constant time.
func Swapping() Order { return new(swapping) }

type swapping struct{ slots }

func (s *swapping) Len() int                 { return len(s.ids) }
func (s *swapping) At(index int) int         { return int(s.ids[index]) }
func (s *swapping) Index(id int) (int, bool) { return s.find(id) }
func (s *swapping) Append(id int)            { s.push(id) }

func (s *swapping) Remove(index int) {
	removed, last := s.ids[index], s.ids[len(s.ids)-1]
	s.ids[index], s.slotOf[last] = last, int32(index)
	s.ids, s.slotOf[removed] = s.ids[:len(s.ids)-1], none
}
