package columns

import (
	"bytes"
	"hash/maphash"
)

// index finds the entries of a dictionary that is being written. A Go map would allocate for each of them.
type index struct {
	// keys holds the entries one after the other, and entries where each is.
	keys    []byte
	entries []indexEntry
	// slots is a hash table of their numbers, which count from 1. Its size is a power of two.
	slots []uint32
}

type indexEntry struct {
	hash       uint64
	start, end uint32
}

var seed = maphash.MakeSeed()

func (x *index) reset() {
	x.keys = x.keys[:0]
	x.entries = x.entries[:0]
	clear(x.slots)
}

func (x *index) len() int { return len(x.entries) }

// number returns an entry's, or 0 if it isn't there.
func (x *index) number(key []byte) int {
	if x.len() == 0 {
		return 0
	}
	return int(*x.slot(maphash.Bytes(seed, key), key))
}

// add copies in an entry that isn't there.
func (x *index) add(key []byte) {
	if 4*x.len() >= len(x.slots) {
		x.grow()
	}
	hash := maphash.Bytes(seed, key)
	slot := x.slot(hash, key)
	start := len(x.keys)
	x.keys = append(x.keys, key...)
	x.entries = append(x.entries, indexEntry{hash: hash, start: uint32(start), end: uint32(len(x.keys))})
	*slot = uint32(x.len())
}

// key returns the entry with a number, or nothing for 0.
func (x *index) key(number int) []byte {
	if number == 0 {
		return nil
	}
	e := x.entries[number-1]
	return x.keys[e.start:e.end]
}

// slot returns the one that holds a key, or the empty one where it belongs.
func (x *index) slot(hash uint64, key []byte) *uint32 {
	for i := hash; ; i++ {
		slot := &x.slots[i&uint64(len(x.slots)-1)]
		if *slot == 0 || x.entries[*slot-1].hash == hash && bytes.Equal(x.key(int(*slot)), key) {
			return slot
		}
	}
}

func (x *index) grow() {
	x.slots = make([]uint32, max(2*len(x.slots), 16))
	for i, e := range x.entries {
		*x.slot(e.hash, x.key(i+1)) = uint32(i + 1)
	}
}
