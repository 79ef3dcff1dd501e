package store

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/oklog/ulid/v2"
	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Run gathers one world's share of a commit. A world has one open at a time.
type Run struct {
	store *Store
	world string
	// base is the head that the run goes on from, and head is nil until it differs.
	base, head *stored.Head
	// segments each fit a block. The last is open.
	segments []segment
	outcomes map[string]*stored.Outcome
	blobs    []Blob
	dropped  []BlobID
	newBase  []byte
	size     int
}

type segment struct {
	frames  *[]byte
	lastSeq uint64
	time    int64
	chain   []byte
}

// NewRun opens a run. One that holds only blobs needs no world.
func (s *Store) NewRun(world string) *Run {
	return &Run{store: s, world: world, base: s.Head(world), outcomes: map[string]*stored.Outcome{}}
}

// Size counts the bytes gathered.
func (r *Run) Size() int { return r.size }

// Facts counts the events gathered.
func (r *Run) Facts() int { return int(r.seq() - r.base.GetSeq()) }

// Empty reports whether there is nothing to commit.
func (r *Run) Empty() bool { return r.head == nil && len(r.outcomes)+len(r.blobs)+len(r.dropped) == 0 }

// Head returns the head that the world will have, for the caller to set its epoch,
// manifest and cursors. The world must exist, or have a record in the run.
func (r *Run) Head() *stored.Head {
	if r.head == nil {
		r.head = copyHead(r.base)
		r.head.World = r.world
	}
	return r.head
}

func copyHead(h *stored.Head) *stored.Head {
	if h == nil {
		return new(stored.Head)
	}
	return &stored.Head{
		World: h.World, Seq: h.Seq, Epoch: h.Epoch, Time: h.Time, Chain: h.Chain, Manifest: h.Manifest,
		Owed: h.Owed, Decided: h.Decided, Base: h.Base, Horizon: h.Horizon, Deleted: h.Deleted,
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// newBuffer returns an empty one, which may go back to buffers.
func newBuffer() *[]byte {
	buf, _ := buffers.Get().(*[]byte)
	*buf = (*buf)[:0]
	return buf
}

// Append adds the world's next record. Its link in the chain is the SHA-256 of the last link and its bytes.
func (r *Run) Append(record *stored.Record) error {
	buf, head := newBuffer(), r.Head()
	defer buffers.Put(buf)
	linked, err := appendRecord(append(*buf, head.Chain...), record)
	if *buf = linked; err != nil {
		return err
	}
	chain := sha256.Sum256(linked)
	r.appendEncoded(frame{record.Seq, record.Seq + uint64(len(record.Events)) - 1, linked[len(head.Chain):]}, record.Time, chain[:])
	return nil
}

func (r *Run) appendEncoded(f frame, time int64, chain []byte) {
	if len(r.segments) == 0 || len(*r.segments[len(r.segments)-1].frames) >= blockBytes {
		r.segments = append(r.segments, segment{frames: newBuffer()})
	}
	open, head := &r.segments[len(r.segments)-1], r.Head()
	*open.frames = appendFrame(*open.frames, int(f.lastSeq+1-f.firstSeq), f.record)
	open.lastSeq, open.time, open.chain = f.lastSeq, time, chain
	head.Seq, head.Time, head.Chain = f.lastSeq, time, chain
	r.size += len(f.record)
}

// release gives up the memory of a run that is committed.
func (r *Run) release() {
	for _, s := range r.segments {
		buffers.Put(s.frames)
	}
	r.segments = nil
}

func (r *Run) seq() uint64 { return cmp.Or(r.head, r.base).GetSeq() }

func (r *Run) time() int64 { return cmp.Or(r.head, r.base).GetTime() }

// appendRecord appends a record's canonical bytes.
func appendRecord(buf []byte, record *stored.Record) ([]byte, error) {
	header := &stored.Record{
		Seq: record.Seq, Time: record.Time, Shard: record.Shard, BatchId: record.BatchId,
		Epoch: record.Epoch, PlayTime: record.PlayTime, GameTime: record.GameTime, Rollback: record.Rollback,
	}
	size := header.SizeVT()
	buf = slices.Grow(buf, size)[:len(buf)+size]
	if _, err := header.MarshalToSizedBufferVT(buf); err != nil {
		return buf, err
	}
	return codec.AppendEvents(buf, eventsField, record.Events...)
}

// outcomeKey begins with the id, whose time keeps new keys side by side.
func (r *Run) outcomeKey(id ulid.ULID) string { return string(id[:]) + r.world }

// Outcome returns what a batch id was answered in this run or before, or nil. It is the caller's own copy.
func (r *Run) Outcome(id ulid.ULID) (*stored.Outcome, error) {
	key := r.outcomeKey(id)
	if outcome := r.outcomes[key]; outcome != nil {
		return proto.CloneOf(outcome), nil
	}
	if key > *r.store.writer.newestKey.Load() {
		return nil, nil
	}
	var outcome *stored.Outcome
	err := r.store.view(func(tx *bolt.Tx) error {
		sealed, err := lookUp(tx.Bucket(outcomesBucket), []byte(key))
		if sealed == nil {
			return err
		}
		outcome = new(stored.Outcome)
		return decode([]byte(key), sealed, outcome)
	})
	return outcome, err
}

// SetOutcome records a batch id's answer, which must not change until the run is committed.
func (r *Run) SetOutcome(id ulid.ULID, outcome *stored.Outcome) {
	r.outcomes[r.outcomeKey(id)] = outcome
}

// AddBlob adds a design or a manifest.
func (r *Run) AddBlob(blob Blob) {
	r.blobs, r.size = append(r.blobs, blob), r.size+len(blob.Data)
}

// DropBlob deletes a blob that nothing refers to.
func (r *Run) DropBlob(id BlobID) { r.dropped = append(r.dropped, id) }

// Chain returns the end of the world's hash chain, with what the run holds so far.
func (r *Run) Chain() []byte { return cmp.Or(r.head, r.base).GetChain() }
