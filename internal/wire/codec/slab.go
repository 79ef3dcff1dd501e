package codec

const (
	// maxChunk is the most values in a chunk that is made on demand.
	maxChunk = 32
	// maxReusedChunk is the most in one that is kept from message to message. It holds a usual batch.
	maxReusedChunk = 256
)

// slab allocates values of one type many at a time, and hands them out one by one.
//
// Values come from the current chunk. When that is full, the slab begins another and leaves the old one to the values
// in it, so a value never moves. Chunks double from 1 to maxChunk, so that a small message takes little.
//
// The zero slab is ready for use.
type slab[T any] struct {
	// chunk holds the values that were handed out last. The rest of its capacity is zero values.
	chunk []T
	// spilled counts the values in earlier chunks.
	spilled int

	// If tracked is set, earlier keeps those chunks, so that each can find every value.
	tracked bool
	earlier [][]T
}

// alloc returns a new zero value.
func (s *slab[T]) alloc() *T {
	if len(s.chunk) == cap(s.chunk) {
		s.grow()
	}
	s.chunk = s.chunk[:len(s.chunk)+1]
	return &s.chunk[len(s.chunk)-1]
}

// grow replaces a full chunk by an empty one.
func (s *slab[T]) grow() {
	full := s.chunk
	if s.tracked {
		s.earlier = append(s.earlier, full)
	}
	s.spilled += len(full)
	size := min(max(2*len(full), 1), maxChunk)
	s.chunk = make([]T, 0, size)
}

// reset takes back all values, to hand their memory out again. If they took several chunks, it makes one that would
// have held them with a quarter to spare. A run of similar messages thus soon allocates nothing here.
func (s *slab[T]) reset() {
	used := s.spilled + len(s.chunk)
	clear(s.chunk)
	s.chunk = s.chunk[:0]
	if s.spilled > 0 {
		s.chunk = make([]T, 0, min(used*5/4, maxReusedChunk))
		s.spilled = 0
	}
}

// each visits every value that a tracked slab has handed out.
func (s *slab[T]) each(visit func(*T)) {
	for _, chunk := range append(s.earlier, s.chunk) {
		for i := range chunk {
			visit(&chunk[i])
		}
	}
}
