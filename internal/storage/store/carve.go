package store

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// place is where a value lies in the file.
type place struct {
	key        []byte
	at, length int64
}

type carvedBlock struct {
	place
	time int64
}

// Carving is all that passes its checksum in a data file. It is found by reading
// every page, and not by bbolt's tree, so one damaged page hides nothing else.
type Carving struct {
	file  *os.File
	heads map[lifetime]*stored.Head
	bases map[lifetime]place
	// baseSeqs holds the seq of each of bases.
	baseSeqs map[lifetime]uint64
	blobs    map[string]place
	blocks   []carvedBlock
	outcomes map[string]carvedOutcome
	actions  map[string]place
}

// lifetime names one of the histories that a file has had of a world. Freed pages may still hold those it replaced.
type lifetime struct {
	world      string
	firstBlock uint64
}

type carvedOutcome struct {
	place
	after uint64
}

// Carve reads a file that may be damaged or cut short, and changes nothing.
func Carve(file *os.File) (*Carving, error) {
	c := &Carving{
		file: file, heads: map[lifetime]*stored.Head{}, bases: map[lifetime]place{}, baseSeqs: map[lifetime]uint64{},
		blobs: map[string]place{}, outcomes: map[string]carvedOutcome{}, actions: map[string]place{},
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	header := make([]byte, pageHeaderBytes)
	for at := int64(0); at+pageHeaderBytes <= info.Size(); at += smallestPage {
		if _, err := file.ReadAt(header, at); err != nil {
			continue // The disk may fail on some sectors only.
		}
		// A page begins with its own number, which also tells the file's page size.
		id := int64(binary.NativeEndian.Uint64(header))
		if binary.NativeEndian.Uint16(header[pageFlagsAt:]) != leafFlag || id <= 0 || at%id != 0 || at/id%smallestPage != 0 || at == 0 {
			continue
		}
		page := make([]byte, min((int64(binary.NativeEndian.Uint32(header[pageOverflowAt:]))+1)*min(at/id, 1<<16), info.Size()-at, 1<<31))
		n, _ := file.ReadAt(page, at)
		c.leaf(page[:n], at)
	}
	// Of two blocks with one number, the earlier is from a commit that failed.
	slices.SortFunc(c.blocks, func(a, b carvedBlock) int { return cmp.Or(slices.Compare(a.key, b.key), cmp.Compare(b.time, a.time)) })
	return c, nil
}

func (c *Carving) leaf(page []byte, at int64) {
	if len(page) < pageHeaderBytes {
		return
	}
	for i := range int(binary.NativeEndian.Uint16(page[pageCountAt:])) {
		element := pageHeaderBytes + i*elementBytes
		if element+elementBytes > len(page) {
			return
		}
		field := func(n int) int { return int(binary.NativeEndian.Uint32(page[element+4*n:])) }
		key := element + field(1)
		value := key + field(2)
		end := value + field(3)
		if end > len(page) {
			continue
		}
		if field(0) == bucketFlag && end-value > bucketHeaderBytes {
			c.leaf(page[value+bucketHeaderBytes:end], at+int64(value+bucketHeaderBytes))
		} else if data, err := unseal(page[key:value], page[value:end]); err == nil && value > key {
			c.take(place{slices.Clone(page[key:value]), at + int64(value), int64(len(data))}, data)
		}
	}
}

// take knows a pair by the shape of its key and value, since a page doesn't say which bucket it is of.
func (c *Carving) take(p place, data []byte) {
	var head stored.Head
	var directory stored.Directory
	var outcome stored.Outcome
	_, compressed := splitBlob(data)
	_, world := splitOutcomeKey(p.key)
	if _, err := decodeDirectory(data, &directory); len(p.key) == 8 && p.key[0] == 0 && err == nil {
		b := carvedBlock{place: p}
		for _, segment := range directory.Segments {
			b.time = max(b.time, segment.Head.GetTime())
			c.takeHead(segment.Head)
		}
		c.blocks = append(c.blocks, b)
	} else if actionOf(&stored.Pair{Key: p.key, Value: data}) != nil {
		c.actions[string(p.key)] = p
	} else if _, err := blobOf(&stored.Pair{Key: p.key, Value: compressed}); err == nil {
		c.blobs[string(p.key)] = place{p.key, p.at + int64(len(data)-len(compressed)), int64(len(compressed))}
	} else if base, err := decodeBase(data); p.key[0] == 0xff && err == nil {
		if of := (lifetime{string(p.key[1:]), base.FirstBlock}); base.Seq > c.baseSeqs[of] {
			c.bases[of] = p
			c.baseSeqs[of] = base.Seq
		}
	} else if head.UnmarshalVT(data) == nil && head.World == string(p.key) {
		c.takeHead(&head)
	} else if len(p.key) > len(ulid.ULID{}) && events.CheckWorld(world) == nil && outcome.UnmarshalVT(data) == nil && outcome.Answer != nil && len(outcome.Digest) > 0 {
		if outcome.After >= c.outcomes[string(p.key)].after {
			c.outcomes[string(p.key)] = carvedOutcome{p, outcome.After}
		}
	}
}

func (c *Carving) takeHead(head *stored.Head) {
	if events.CheckWorld(head.GetWorld()) != nil {
		return
	}
	revived := func(h *stored.Head) int {
		if h.GetDeleted() {
			return 0
		}
		return 1
	}
	of := lifetime{head.World, head.FirstBlock}
	known := c.heads[of]
	if cmp.Or(cmp.Compare(head.Seq, known.GetSeq()), cmp.Compare(head.Base, known.GetBase()), cmp.Compare(revived(head), revived(known)), cmp.Compare(head.Decided, known.GetDecided())) > 0 {
		c.heads[of] = head
	}
}

// latestHeads picks each world's present history. That is the one that was last written to, and not simply the last to
// begin: the pages of a restore that a kill cut off may lie in the file, while the world went on without it.
func (c *Carving) latestHeads() map[string]*stored.Head {
	writtenAt := func(head *stored.Head) int64 {
		// A replacement's blocks have the times of their events, but each of their heads has its mark.
		return max(head.Time, int64(lineage.Latest(head).GetEpoch())*1000)
	}
	latest := map[string]*stored.Head{}
	for _, head := range c.heads {
		known := latest[head.World]
		if known == nil ||
			cmp.Or(cmp.Compare(writtenAt(head), writtenAt(known)), cmp.Compare(head.FirstBlock, known.FirstBlock)) > 0 {
			latest[head.World] = head
		}
	}
	return latest
}

// Entries yields what was found, in the order of a backup.
func (c *Carving) Entries() iter.Seq2[*stored.Entry, error] {
	return func(yield func(*stored.Entry, error) bool) {
		going := true
		give := func(p place, entry func(value []byte) *stored.Entry) {
			if value := make([]byte, p.length); going {
				_, err := c.file.ReadAt(value, p.at)
				going = yield(entry(value), err)
			}
		}
		heads := c.latestHeads()
		for _, head := range heads {
			going = going && yield(&stored.Entry{Item: &stored.Entry_Head{Head: head}}, nil)
		}
		for of, p := range c.bases {
			if of.firstBlock != heads[of.world].GetFirstBlock() {
				continue
			}
			give(p, func(v []byte) *stored.Entry {
				return &stored.Entry{Item: &stored.Entry_Base{Base: &stored.Pair{Key: []byte(of.world), Value: v}}}
			})
		}
		for _, p := range c.blobs {
			give(p, func(v []byte) *stored.Entry {
				return &stored.Entry{Item: &stored.Entry_Blob{Blob: &stored.Pair{Key: p.key, Value: v}}}
			})
		}
		for _, b := range c.blocks {
			give(b.place, func(v []byte) *stored.Entry { return &stored.Entry{Item: &stored.Entry_Block{Block: v}} })
		}
		for _, p := range c.actions {
			give(p, func(v []byte) *stored.Entry {
				return &stored.Entry{Item: &stored.Entry_Action{Action: &stored.Pair{Key: p.key, Value: v}}}
			})
		}
		for _, key := range slices.Sorted(maps.Keys(c.outcomes)) {
			give(c.outcomes[key].place, func(v []byte) *stored.Entry {
				return &stored.Entry{Item: &stored.Entry_Outcome{Outcome: &stored.Pair{Key: []byte(key), Value: v}}}
			})
		}
	}
}
