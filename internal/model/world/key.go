package world

import (
	"cmp"
	"iter"
	"math"
	"sort"

	"github.com/coppice/coppice/internal/base/geom"
)

// Key names an instance within one list of a table. Keys are ordered in strips, so the records of a region lie in a few runs.
type Key struct {
	At    geom.Vec
	Nth   uint32
	strip geom.Strip
}

// KeyOf returns the key of the nth instance at a place.
func KeyOf(at geom.Vec, nth uint32) Key { return Key{at, nth, geom.StripOf(at[0])} }

// Prefix is for cow.Map.
func (k Key) Prefix() uint64 { return k.strip.Prefix(k.At[1]) }

// Compare orders keys by strip, y, x, z and nth.
func (k Key) Compare(o Key) int {
	if k.strip != o.strip {
		return cmp.Compare(k.strip, o.strip)
	}
	return cmp.Or(geom.CompareInStrip(k.At, o.At), cmp.Compare(k.Nth, o.Nth))
}

// Keyed is a list of [Records], or a cow.Map by Key.
type Keyed[V any] interface {
	Len() int
	Has(Key) bool
	Rank(Key) int
	From(Key) iter.Seq2[Key, V]
}

// Within yields the records whose keys lie inside b. It costs by those, and by
// the records in the strips' ends beside them.
func Within[V any, R Keyed[V]](records R, b geom.Bounds) iter.Seq2[Key, V] {
	return func(yield func(Key, V) bool) {
		low := math.Inf(-1)
		for strip, last := geom.StripOf(b.Min[0]), geom.StripOf(b.Max[0]); strip <= last; {
			next := last + 1
			for key, record := range records.From(Key{At: geom.Vec{low, b.Min[1], low}, strip: strip}) {
				if key.strip != strip || key.At[1] > b.Max[1] {
					next = max(key.strip, strip+1)
					break
				}
				if b.Contains(key.At) && !yield(key, record) {
					return
				}
			}
			strip = next
		}
	}
}

// LowestFreeNth returns the first nth at a place that has no record.
func LowestFreeNth[V any, R Keyed[V]](records R, at geom.Vec) uint32 {
	if !records.Has(KeyOf(at, 0)) {
		return 0
	}
	first := records.Rank(KeyOf(at, 0))
	return uint32(sort.Search(records.Len()-first, func(nth int) bool {
		return records.Rank(KeyOf(at, uint32(nth+1)))-first <= nth
	}))
}
