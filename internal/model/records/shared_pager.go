package records

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
)

// pager cuts one version of a map after another into the pages of a [SharedSink].
//
// In the order of their seqs, the entries fall into stretches, each of which ends with a seq for which endsPage holds.
// A stretch is one page, or several if it is long. The pager keeps the last version's stretches, finds what differs in
// the next, and encodes only the stretches that this touches. The pages depend on nothing but the version itself.
type pager[K cow.Key[K], V comparable, M sorted[K, V]] struct {
	// most is how many entries a page can have.
	most   int
	seqOf  func(V) uint64
	diff   func(before, after M) iter.Seq[cow.Change[K, V]]
	encode func([]pageEntry[K, V]) ([]byte, error)

	last M
	// stretches are in order. The last one has no end, and may be empty.
	stretches []stretch[K]
}

type pageEntry[K, V any] struct {
	key   K
	value V
}

// stretch has the entries whose seqs are after those of the stretch before it, up to its end.
type stretch[K any] struct {
	end   uint64
	keys  []K
	pages [][]byte
	// isStale says that the pages are out of date. The keys then include those that have left, and some may repeat.
	isStale bool
}

const noEnd = math.MaxUint64

// endsPage is true for one seq in 256. The multiplier is that of Fibonacci hashing, and spreads seqs that follow a pattern.
func endsPage(seq uint64) bool { return seq*0x9e3779b97f4a7c15>>56 == 0 }

func newPager[K cow.Key[K], V comparable, M sorted[K, V]](
	most int,
	seqOf func(V) uint64,
	diff func(before, after M) iter.Seq[cow.Change[K, V]],
	encode func([]pageEntry[K, V]) ([]byte, error),
) *pager[K, V, M] {
	return &pager[K, V, M]{most: most, seqOf: seqOf, diff: diff, encode: encode, stretches: []stretch[K]{{end: noEnd}}}
}

// write stores a frozen version, and returns its pages' ids.
func (p *pager[K, V, M]) write(to *SharedSink, version M) ([][]byte, error) {
	p.markStale(version)
	p.last = version
	if err := p.cutAnew(to); err != nil {
		return nil, err
	}
	var ids [][]byte
	for _, s := range p.stretches {
		ids = append(ids, s.pages...)
	}
	return ids, nil
}

// markStale finds the stretches that an entry has left or joined since the last version.
func (p *pager[K, V, M]) markStale(version M) {
	var absent V
	for change := range p.diff(p.last, version) {
		if change.Old != absent {
			p.stretches[p.indexOf(change.Old)].isStale = true
		}
		if change.New != absent {
			joined := &p.stretches[p.indexOf(change.New)]
			joined.isStale = true
			joined.keys = append(joined.keys, change.Key)
		}
	}
}

// indexOf returns which stretch a value belongs in.
func (p *pager[K, V, M]) indexOf(value V) int {
	index, _ := slices.BinarySearchFunc(p.stretches, p.seqOf(value), func(s stretch[K], seq uint64) int {
		return cmp.Compare(s.end, seq)
	})
	return index
}

// cutAnew replaces the stale stretches. One that has lost the entries at its end joins the next.
func (p *pager[K, V, M]) cutAnew(to *SharedSink) error {
	var fresh []stretch[K]
	var uncut []pageEntry[K, V]
	for index, old := range p.stretches {
		if !old.isStale && len(uncut) == 0 {
			fresh = append(fresh, old)
			continue
		}
		uncut = append(uncut, p.entriesOf(index)...)
		for length := p.firstCut(uncut); length > 0; length = p.firstCut(uncut) {
			s, err := p.store(to, uncut[:length], p.seqOf(uncut[length-1].value))
			if err != nil {
				return err
			}
			fresh = append(fresh, s)
			uncut = uncut[length:]
		}
		if old.end == noEnd {
			s, err := p.store(to, uncut, noEnd)
			if err != nil {
				return err
			}
			fresh = append(fresh, s)
		}
	}
	p.stretches = fresh
	return nil
}

// entriesOf returns what now belongs in a stretch, by seq and then by key.
func (p *pager[K, V, M]) entriesOf(index int) []pageEntry[K, V] {
	keys := p.stretches[index].keys
	entries := make([]pageEntry[K, V], 0, len(keys))
	for _, key := range keys {
		value, ok := p.last.Get(key)
		if ok && p.indexOf(value) == index {
			entries = append(entries, pageEntry[K, V]{key, value})
		}
	}
	slices.SortFunc(entries, p.compare)
	return slices.CompactFunc(entries, func(a, b pageEntry[K, V]) bool { return p.compare(a, b) == 0 })
}

func (p *pager[K, V, M]) compare(a, b pageEntry[K, V]) int {
	if order := cmp.Compare(p.seqOf(a.value), p.seqOf(b.value)); order != 0 {
		return order
	}
	return a.key.Compare(b.key)
}

// firstCut returns the length of the first stretch in some sorted entries, or 0 if none ends there.
func (p *pager[K, V, M]) firstCut(entries []pageEntry[K, V]) int {
	for i, entry := range entries {
		seq := p.seqOf(entry.value)
		// A fork's records all have one seq, which must not end a page for each.
		if endsPage(seq) && (i+1 == len(entries) || p.seqOf(entries[i+1].value) != seq) {
			return i + 1
		}
	}
	return 0
}

func (p *pager[K, V, M]) store(to *SharedSink, entries []pageEntry[K, V], end uint64) (stretch[K], error) {
	s := stretch[K]{end: end, keys: make([]K, len(entries))}
	for i, entry := range entries {
		s.keys[i] = entry.key
	}
	for page := range slices.Chunk(entries, p.most) {
		data, err := p.encode(page)
		if err != nil {
			return s, err
		}
		id, err := to.putShared(data)
		if err != nil {
			return s, err
		}
		s.pages = append(s.pages, id)
	}
	return s, nil
}
