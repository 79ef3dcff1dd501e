package records

import (
	"cmp"
	"crypto/sha256"
	"math"
	"slices"

	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// SharedSink takes many states of one world, such as those of all its slots, and
// keeps what they have in common once.
//
// An ordinary snapshot writes a whole table again if one record has changed. Here
// pages are named by their content, and cut so that most stay the same from one
// state to the next. Records go in the order in which they were written, since play
// adds to the end of that and regrowth takes from its start. A page ends after a
// record whose seq has a certain hash, so a change moves no other page's ends.
//
// A reader takes any pages under any ids, so this is no format of its own.
type SharedSink struct {
	Parts []*stored.BundledPart
	has   map[string]bool
	// pages holds the ids of the pages of each version of a table, or of a level's actors.
	pages map[string][][]byte
}

// NewSharedSink returns one that is empty.
func NewSharedSink() *SharedSink {
	return &SharedSink{has: map[string]bool{}, pages: map[string][][]byte{}}
}

// Has implements [Sink].
func (s *SharedSink) Has(id []byte) (bool, error) { return s.has[string(id)], nil }

// Put implements [Sink].
func (s *SharedSink) Put(id, data []byte) error {
	s.has[string(id)] = true
	s.Parts = append(s.Parts, &stored.BundledPart{Id: id, Data: data})
	return nil
}

// putPage is [PutPart] for a page of an ordinary snapshot. A SharedSink takes only its id:
// later snapshots may refer to that page, and a trim frees those that its base doesn't name.
func putPage(to Sink, id []byte, encode func() ([]byte, error)) error {
	if _, ok := to.(*SharedSink); ok {
		encode = func() ([]byte, error) { return nil, nil }
	}
	return PutPart(to, id, encode)
}

// endsPage is true for one seq in 256. The multiplier is that of Fibonacci hashing, and spreads seqs that follow a pattern.
func endsPage(seq uint64) bool { return seq*0x9e3779b97f4a7c15>>56 == 0 }

// sharePages stores some items in pages of at most so many, and returns the pages' ids.
func sharePages[T any](s *SharedSink, items []T, most int, seqOf func(T) uint64, encode func([]T) ([]byte, error)) ([][]byte, error) {
	const idBytes = 16
	items = bySeq(items, seqOf)
	var ids [][]byte
	first := 0
	for i, item := range items {
		isLast := i == len(items)-1
		// A fork's records all have one seq, which must not end a page for each.
		isCut := !isLast && endsPage(seqOf(item)) && seqOf(items[i+1]) != seqOf(item)
		if !isLast && !isCut && i+1-first < most {
			continue
		}
		data, err := encode(items[first : i+1])
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(data)
		id := sum[:idBytes]
		if err := PutPart(s, id, func() ([]byte, error) { return data, nil }); err != nil {
			return nil, err
		}
		ids = append(ids, id)
		first = i + 1
	}
	return ids, nil
}

// bySeq sorts items, and keeps the order of those with one seq. It sorts small pairs, which lie close in memory.
func bySeq[T any](items []T, seqOf func(T) uint64) []T {
	type position struct {
		seq   uint64
		index int
	}
	order := make([]position, len(items))
	for i, item := range items {
		order[i] = position{seqOf(item), i}
	}
	slices.SortFunc(order, func(a, b position) int {
		if a.seq != b.seq {
			return cmp.Compare(a.seq, b.seq)
		}
		return a.index - b.index
	})
	sorted := make([]T, len(items))
	for i, at := range order {
		sorted[i] = items[at.index]
	}
	return sorted
}

// tablePages returns the pages of a table. version is the id of its first ordinary page, which changes with the table.
func (s *SharedSink) tablePages(version []byte, table *world.Table) ([][]byte, error) {
	if ids, known := s.pages[string(version)]; known {
		return ids, nil
	}
	var all [][]byte
	for _, list := range world.Lists {
		items := keyedRecords(table.Records(list), 0, math.MaxInt)
		ids, err := sharePages(s, items, pageRecords, func(k *keyed) uint64 { return k.record.Seq }, func(page []*keyed) ([]byte, error) {
			return recordPage(list, page).MarshalVT()
		})
		if err != nil {
			return nil, err
		}
		all = append(all, ids...)
	}
	s.pages[string(version)] = all
	return all, nil
}

// actorPages is tablePages for a level's actors.
func (s *SharedSink) actorPages(version []byte, level *world.Level) ([][]byte, error) {
	if ids, known := s.pages[string(version)]; known {
		return ids, nil
	}
	var items []*stored.Actor
	for _, actor := range level.Actors.All() {
		items = append(items, storedActor(actor))
	}
	ids, err := sharePages(s, items, pageActors, (*stored.Actor).GetSeq, func(page []*stored.Actor) ([]byte, error) {
		return codec.Canonical(&stored.ActorPage{Actors: page})
	})
	s.pages[string(version)] = ids
	return ids, err
}
