package codec

// slab hands out values of one type from memory that it can take back. What doesn't fit there is allocated as usual,
// so the zero slab, which has no such memory before its first reset, is the same as new.
type slab[T any] struct {
	// reused holds the values that were handed out from it. The rest of its capacity is zero values.
	reused []T
	// spilled counts the others.
	spilled int

	// If tracked is set, all lists the values that have spilled, which are all of a slab that is never reset.
	tracked bool
	all     []*T
}

// alloc returns a new zero value.
func (s *slab[T]) alloc() *T {
	if used := len(s.reused); used < cap(s.reused) {
		s.reused = s.reused[:used+1]
		return &s.reused[used]
	}
	s.spilled++
	value := new(T)
	if s.tracked {
		s.all = append(s.all, value)
	}
	return value
}

// reset takes back all values, to hand their memory out again. If some have spilled, it makes room that would
// have held them with a quarter to spare. A run of similar messages thus soon allocates nothing here.
// It keeps room for at most maxReused.
func (s *slab[T]) reset(maxReused int) {
	clear(s.reused)
	wanted := min((len(s.reused)+s.spilled)*5/4, maxReused)
	if s.spilled > 0 && wanted > cap(s.reused) {
		s.reused = make([]T, 0, wanted)
	}
	s.reused = s.reused[:0]
	s.spilled = 0
}

// each visits every value that a tracked slab has handed out.
func (s *slab[T]) each(visit func(*T)) {
	for _, value := range s.all {
		visit(value)
	}
}
