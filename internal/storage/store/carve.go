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
	heads map[string]*stored.Head
	bases map[string]place
	// baseSeqs holds the seq of each of bases.
	baseSeqs map[string]uint64
	blobs    map[string]place
	blocks   []carvedBlock
	outcomes map[string]place
	actions  map[string]place
}

// Carve reads a file that may be damaged or cut short, and changes nothing.
func Carve(file *os.File) (*Carving, error) {
	c := &Carving{
		file: file, heads: map[string]*stored.Head{}, bases: map[string]place{}, baseSeqs: map[string]uint64{},
		blobs: map[string]place{}, outcomes: map[string]place{}, actions: map[string]place{},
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
		if world := string(p.key[1:]); base.Seq > c.baseSeqs[world] {
			c.bases[world], c.baseSeqs[world] = p, base.Seq
		}
	} else if head.UnmarshalVT(data) == nil && head.World == string(p.key) {
		c.takeHead(&head)
	} else if len(p.key) > len(ulid.ULID{}) && events.CheckWorld(world) == nil && outcome.UnmarshalVT(data) == nil && outcome.Answer != nil && len(outcome.Digest) > 0 {
		c.outcomes[string(p.key)] = p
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
	known := c.heads[head.World]
	if cmp.Or(cmp.Compare(head.Seq, known.GetSeq()), cmp.Compare(head.Base, known.GetBase()), cmp.Compare(revived(head), revived(known)), cmp.Compare(head.Decided, known.GetDecided())) > 0 {
		c.heads[head.World] = head
	}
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
		for _, head := range c.heads {
			going = going && yield(&stored.Entry{Item: &stored.Entry_Head{Head: head}}, nil)
		}
		for world, p := range c.bases {
			give(p, func(v []byte) *stored.Entry {
				return &stored.Entry{Item: &stored.Entry_Base{Base: &stored.Pair{Key: []byte(world), Value: v}}}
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
			give(c.outcomes[key], func(v []byte) *stored.Entry {
				return &stored.Entry{Item: &stored.Entry_Outcome{Outcome: &stored.Pair{Key: []byte(key), Value: v}}}
			})
		}
	}
}
