package search

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"sort"
)

// summary lists the terms below a node of the index, each with the children that have it. It is searched as it is
// stored, and takes about 17 bits for a term that one child has:
//
//	4 bytes        how many entries it has
//	8 bytes each   a directory: the first term of each group of entries, and where the group's bits begin
//	the rest       the entries, in the order of their terms, and some bytes of padding
//
// An entry has three numbers. The first is its term's distance from the one before, in a Rice code. The second is how
// many children have the term, in unary. The third is the rank of that set among all those of its size.
type summary []byte

// entry is a term, with a bit for each child that has it.
type entry struct {
	term     term
	children uint32
}

const (
	// groupEntries bounds what a look-up has to decode.
	groupEntries = 128

	countBytes     = 4
	directoryBytes = 8
)

func groupsOf(entries int) int { return (entries + groupEntries - 1) / groupEntries }

// riceBits is how many of a distance's low bits are written as they are. Terms are hashes, and so are spread evenly.
func riceBits(entries int) int { return max(termBits-bits.Len(uint(entries)), 0) }

// newSummary encodes entries, which must be in order.
func newSummary(entries []entry) summary {
	s := binary.BigEndian.AppendUint32(nil, uint32(len(entries)))
	low := riceBits(len(entries))
	w := bitWriter{data: make([]byte, 0, 4*len(entries))}
	var last term
	for i, e := range entries {
		if i%groupEntries == 0 {
			last = e.term
			s = binary.BigEndian.AppendUint32(s, uint32(e.term))
			s = binary.BigEndian.AppendUint32(s, uint32(w.len()))
		}
		distance := uint32(e.term - last)
		w.unary(distance >> low)
		w.write(distance&(1<<low-1), low)
		size := bits.OnesCount32(e.children)
		w.unary(uint32(size - 1))
		w.write(rankOf(e.children), rankBits(size))
		last = e.term
	}
	return append(s, w.finish()...)
}

// cursor reads a summary forwards.
type cursor struct {
	directory  []byte
	bits       bitReader
	count, low int

	// next is the index of the entry after the one that was last read, which the other fields describe.
	next int
	term term
	size int
	rank uint32
}

func (s summary) cursor() cursor {
	count := int(binary.BigEndian.Uint32(s))
	end := countBytes + groupsOf(count)*directoryBytes
	return cursor{directory: s[countBytes:end], bits: bitReader{data: s[end:]}, count: count, low: riceBits(count)}
}

func (c *cursor) firstTermOf(group int) term {
	return term(binary.BigEndian.Uint32(c.directory[group*directoryBytes:]))
}

// advance reads the next entry, and reports false at the end.
func (c *cursor) advance() bool {
	if c.next == c.count {
		return false
	}
	if c.next%groupEntries == 0 {
		group := c.next / groupEntries
		c.term = c.firstTermOf(group)
		c.bits.at = int(binary.BigEndian.Uint32(c.directory[group*directoryBytes+4:]))
	}
	high := c.bits.unary()
	c.term += term(high<<c.low | c.bits.read(c.low))
	c.size = int(c.bits.unary()) + 1
	c.rank = c.bits.read(rankBits(c.size))
	c.next++
	return true
}

// seek moves to the first entry whose term is at least t, and reports false if there is none. It never moves back.
func (c *cursor) seek(t term) bool {
	if c.next > 0 && c.term >= t {
		return true
	}
	group := sort.Search(groupsOf(c.count), func(g int) bool { return c.firstTermOf(g) > t }) - 1
	c.next = max(c.next, group*groupEntries)
	for c.advance() {
		if c.term >= t {
			return true
		}
	}
	return false
}

func (c *cursor) children() uint32 { return setRanked(c.size, c.rank) }

// childrenWithAny returns a bit for each child that has one of some terms, which must be in order.
func (s summary) childrenWithAny(terms []term) (children uint32) {
	c := s.cursor()
	for _, t := range terms {
		if !c.seek(t) {
			break
		}
		if c.term == t {
			children |= c.children()
		}
	}
	return children
}

// terms yields all, in order.
func (s summary) terms() iter.Seq[term] {
	return func(yield func(term) bool) {
		for c := s.cursor(); c.advance(); {
			if !yield(c.term) {
				return
			}
		}
	}
}

// choose[n][k] counts the sets of k among n children. The sets of one size are ranked in the combinatorial number system.
var choose = func() (c [fan + 1][fan + 1]uint32) {
	c[0][0] = 1
	for n := 1; n <= fan; n++ {
		c[n][0] = 1
		for k := 1; k <= n; k++ {
			c[n][k] = c[n-1][k-1] + c[n-1][k]
		}
	}
	return c
}()

func rankBits(size int) int { return bits.Len32(choose[fan][size] - 1) }

func rankOf(set uint32) (rank uint32) {
	for k := 1; set != 0; k++ {
		rank += choose[bits.TrailingZeros32(set)][k]
		set &= set - 1
	}
	return rank
}

func setRanked(size int, rank uint32) (set uint32) {
	for child := fan - 1; size > 0; child-- {
		if below := choose[child][size]; below <= rank {
			set |= 1 << child
			rank -= below
			size--
		}
	}
	return set
}
