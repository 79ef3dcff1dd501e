package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/oklog/ulid/v2"
	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/codec"
	"github.com/coppice/coppice/internal/stored"
)

// writerState belongs to the one goroutine that commits groups.
type writerState struct {
	lastBlock, indexed uint64
	// unindexed holds the worlds, and segments counts the segments, of the blocks after indexed.
	unindexed map[string]bool
	segments  int
	// newestID is the greatest stored batch id. Most new ones are greater, and need no look-up.
	newestID ulid.ULID
	scratch  []byte

	// suspect is set, by any goroutine, when a transaction fails.
	suspect atomic.Bool
}

func (w *writerState) note(b *block) {
	w.lastBlock, w.segments = b.number, w.segments+len(b.directory.Segments)
	for _, segment := range b.directory.Segments {
		w.unindexed[segment.Head.World] = true
	}
}

// Group gathers what one transaction commits. Only one may be open at a time.
type Group struct {
	store    *Store
	worlds   map[string]*run
	order    []*run
	outcomes map[string]*stored.Outcome
	blobs    []Blob
	size     int
	flush    bool
}

// run is one world's share of a group.
type run struct {
	head *stored.Head
	// segments each fit a block. The last is open.
	segments []segment
}

type segment struct {
	frames  []byte
	lastSeq uint64
	time    int64
	chain   [sha256.Size]byte
}

// Begin opens a group.
func (s *Store) Begin() *Group {
	return &Group{store: s, worlds: map[string]*run{}, outcomes: map[string]*stored.Outcome{}}
}

// Size counts the bytes gathered.
func (g *Group) Size() int { return g.size }

func (g *Group) run(world string) *run {
	r := g.worlds[world]
	if r == nil {
		r = &run{head: &stored.Head{World: world}}
		if head := g.store.Head(world); head != nil {
			r.head = copyHead(head)
		}
		g.worlds[world], g.order = r, append(g.order, r)
	}
	return r
}

func copyHead(h *stored.Head) *stored.Head {
	return &stored.Head{World: h.World, Seq: h.Seq, Epoch: h.Epoch, Time: h.Time, Chain: h.Chain, Manifest: h.Manifest, Owed: h.Owed, Decided: h.Decided}
}

// Head returns the head that a world will have, for the caller to set its epoch,
// manifest and cursors. The world must exist, or have a record in the group.
func (g *Group) Head(world string) *stored.Head { return g.run(world).head }

// Append adds a world's next record.
func (g *Group) Append(world string, record *stored.Record) error {
	r, scratch := g.run(world), &g.store.writer.scratch
	var chain [sha256.Size]byte
	copy(chain[:], r.head.Chain)
	linked, err := appendRecord(append((*scratch)[:0], chain[:]...), record)
	if *scratch = linked; err != nil {
		return err
	}
	if len(r.segments) == 0 || len(r.segments[len(r.segments)-1].frames) >= blockBytes {
		r.segments = append(r.segments, segment{})
	}
	open := &r.segments[len(r.segments)-1]
	open.frames = appendFrame(open.frames, len(record.Events), linked[len(chain):])
	open.lastSeq, open.time, open.chain = record.Seq+uint64(len(record.Events))-1, record.Time, sha256.Sum256(linked)
	r.head.Seq, r.head.Time, r.head.Chain = open.lastSeq, open.time, open.chain[:]
	g.size += len(linked)
	return nil
}

// appendRecord appends a record's canonical bytes.
func appendRecord(buf []byte, record *stored.Record) ([]byte, error) {
	const eventsField = 15
	header := &stored.Record{
		Seq: record.Seq, Time: record.Time, Shard: record.Shard, BatchId: record.BatchId,
		Epoch: record.Epoch, PlayTime: record.PlayTime, GameTime: record.GameTime,
	}
	size := header.SizeVT()
	buf = slices.Grow(buf, size)[:len(buf)+size]
	if _, err := header.MarshalToSizedBufferVT(buf); err != nil {
		return buf, err
	}
	return codec.AppendEvents(buf, eventsField, record.Events...)
}

// outcomeKey begins with the id, whose time keeps new keys side by side.
func outcomeKey(world string, id ulid.ULID) string { return string(id[:]) + world }

// Outcome returns what a batch id was answered in this group or before, or nil. It is the caller's own copy.
func (g *Group) Outcome(world string, id ulid.ULID) (*stored.Outcome, error) {
	key := outcomeKey(world, id)
	if outcome := g.outcomes[key]; outcome != nil {
		return proto.CloneOf(outcome), nil
	}
	if id.Compare(g.store.writer.newestID) > 0 {
		return nil, nil
	}
	var outcome *stored.Outcome
	err := g.store.view(func(tx *bolt.Tx) error {
		sealed := tx.Bucket(outcomesBucket).Get([]byte(key))
		if sealed == nil {
			return nil
		}
		outcome = new(stored.Outcome)
		return decode([]byte(key), sealed, outcome)
	})
	return outcome, err
}

// SetOutcome records a batch id's answer, which must not change until the group is committed.
func (g *Group) SetOutcome(world string, id ulid.ULID, outcome *stored.Outcome) {
	g.outcomes[outcomeKey(world, id)] = outcome
}

// AddBlob adds a design or a manifest.
func (g *Group) AddBlob(blob Blob) {
	g.blobs, g.size = append(g.blobs, blob), g.size+len(blob.Data)
}

// Commit returns once the group is on disk. After an error it may be there or
// not: the store has then read the file again, if it could, and the caller must do the same.
func (g *Group) Commit() error {
	s, w := g.store, &g.store.writer
	if len(g.order)+len(g.outcomes)+len(g.blobs) == 0 && !g.flush {
		return nil
	}
	g.flush = g.flush || w.lastBlock-w.indexed >= maxUnindexedBlocks || w.segments >= maxUnindexedSegments
	blocks, ids := g.cutBlocks(), slices.Sorted(maps.Keys(g.outcomes))
	if err := s.update(func(tx *bolt.Tx) error { return g.write(tx, blocks, ids) }); err != nil {
		return errors.Join(err, s.reopen())
	}
	if len(ids) > 0 {
		if newest := []byte(ids[len(ids)-1]); bytes.Compare(newest, w.newestID[:]) > 0 {
			copy(w.newestID[:], newest)
		}
	}
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	if g.flush {
		s.indexWritten()
	}
	for _, b := range blocks {
		s.catalog.note(b)
		w.note(b)
	}
	return nil
}

// Recover reads the file again if a transaction has failed since it was last
// read. The writer calls it before each group. No commit is in doubt by then.
func (s *Store) Recover() error {
	if !s.writer.suspect.Load() {
		return nil
	}
	return s.reopen()
}

func (g *Group) cutBlocks() []*block {
	var blocks []*block
	add := func(head *stored.Head, frames []byte) {
		if len(blocks) == 0 || len(blocks[len(blocks)-1].payload) >= blockBytes {
			blocks = append(blocks, &block{number: g.store.writer.lastBlock + uint64(len(blocks)) + 1})
		}
		b := blocks[len(blocks)-1]
		b.directory.Segments = append(b.directory.Segments, &stored.Segment{Head: head, Size: uint64(len(frames))})
		if b.payload == nil {
			b.payload = frames
		} else {
			b.payload = append(b.payload, frames...)
		}
	}
	for _, r := range g.order {
		if len(r.segments) == 0 {
			add(r.head, nil)
		}
		for _, segment := range r.segments {
			head := copyHead(r.head)
			head.Seq, head.Time, head.Chain = segment.lastSeq, segment.time, bytes.Clone(segment.chain[:])
			add(head, segment.frames)
		}
	}
	return blocks
}

func (g *Group) write(tx *bolt.Tx, blocks []*block, ids []string) error {
	if g.flush {
		if err := g.store.writeIndex(tx); err != nil {
			return err
		}
	}
	log, outcomes := tx.Bucket(blocksBucket), tx.Bucket(outcomesBucket)
	log.FillPercent, outcomes.FillPercent = 1, 0.95 // Both grow at their ends.
	for _, b := range blocks {
		value, err := b.encode()
		if err != nil {
			return err
		}
		if err := put(log, number(b.number), value); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := putMessage(outcomes, []byte(id), g.outcomes[id]); err != nil {
			return err
		}
	}
	for _, blob := range g.blobs {
		if err := blob.write(tx); err != nil {
			return err
		}
	}
	return nil
}
