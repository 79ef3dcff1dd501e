package store

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/oklog/ulid/v2"
	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Run gathers one world's share of a commit: its new records, its new head, and the outcomes and blobs that go with
// them. It encodes and hashes each record as it comes, and puts it in columns, so that worlds do that work in parallel
// and the one committer has little left but to copy, compress and write.
//
// Nothing reaches the store before [Store.Commit], so a run is abandoned by dropping it. A world has one run open at a
// time, and a run is not safe for concurrent use.
type Run struct {
	store *Store
	world string
	// base is the committed head that the run goes on from. It is nil for a new world, and is never changed.
	base *stored.Head
	// replaces is set if the run begins anew, in place of whatever the world has.
	replaces bool
	// head is the run's own copy of base, which is made when it is first to be changed.
	head *stored.Head
	// segments hold the records, in order. The last one is open.
	segments []*segment
	outcomes map[string]*stored.Outcome
	blobs    []Blob
	dropped  []BlobID
	marks    []*stored.MarkChange
	actions  []*stored.Pair
	// newBase is the encoded state that replaces the world's early history, if the run trims that.
	newBase []byte
	size    int

	observer Observer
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
func (r *Run) Empty() bool {
	return r.head == nil && len(r.outcomes)+len(r.blobs)+len(r.dropped)+len(r.marks)+len(r.actions) == 0
}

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
		World:    h.World,
		Seq:      h.Seq,
		Epoch:    h.Epoch,
		Time:     h.Time,
		Chain:    h.Chain,
		Manifest: h.Manifest,
		Owed:     h.Owed,
		Decided:  h.Decided,
		Base:     h.Base,
		Horizon:  h.Horizon,
		Deleted:  h.Deleted,
		Leased:   h.Leased,
		Alarm:    h.Alarm,

		Restores:   h.Restores,
		Detours:    h.Detours,
		FirstBlock: h.FirstBlock,
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// newBuffer returns an empty buffer, which the caller may put back in the pool.
func newBuffer() *[]byte {
	buf, _ := buffers.Get().(*[]byte)
	*buf = (*buf)[:0]
	return buf
}

// Append adds the world's next record. Its link in the chain is the SHA-256 of the last link and its bytes.
// The head must have the manifest that the world has after the record's batch.
func (r *Run) Append(record *stored.Record) error {
	buf := newBuffer()
	defer buffers.Put(buf)

	// The record is encoded right behind the last link, so the two can be hashed without a copy.
	lastLink := r.Head().Chain
	linked, err := appendRecord(append(*buf, lastLink...), record)
	*buf = linked
	if err != nil {
		return err
	}
	chain := sha256.Sum256(linked)

	f := frame{
		firstSeq: record.Seq,
		lastSeq:  record.Seq + uint64(len(record.Events)) - 1,
		record:   linked[len(lastLink):],
	}
	r.appendEncoded(f, record.Time, chain[:], design.HashFrom(r.head.Manifest))
	if r.observer != nil {
		r.observer.Appended(record, f.record)
	}
	return nil
}

// appendEncoded copies a record's bytes into the open segment, and moves the head past it.
func (r *Run) appendEncoded(f frame, time int64, chain []byte, manifest design.Hash) {
	r.segmentFor(f, manifest).add(f, time, chain)

	head := r.Head()
	head.Seq = f.lastSeq
	head.Time = time
	head.Chain = chain
	r.size += len(f.record)
}

// release gives up the memory of a run that is committed.
func (r *Run) release() {
	for _, s := range r.segments {
		s.release()
	}
	r.segments = nil
}

func (r *Run) seq() uint64 { return cmp.Or(r.head, r.base).GetSeq() }

func (r *Run) time() int64 { return cmp.Or(r.head, r.base).GetTime() }

// appendRecord appends a record's canonical bytes: its other fields as generated, and then its events.
func appendRecord(buf []byte, record *stored.Record) ([]byte, error) {
	header := &stored.Record{
		Seq:      record.Seq,
		Time:     record.Time,
		Shard:    record.Shard,
		BatchId:  record.BatchId,
		Epoch:    record.Epoch,
		PlayTime: record.PlayTime,
		GameTime: record.GameTime,
		Rollback: record.Rollback,
		User:     record.User,
	}
	size := header.SizeVT()
	buf = slices.Grow(buf, size)[:len(buf)+size]
	if _, err := header.MarshalToSizedBufferVT(buf); err != nil {
		return buf, err
	}
	return codec.AppendEvents(buf, EventsField, record.Events...)
}

// outcomeKey begins with the id, whose time keeps new keys side by side.
func (r *Run) outcomeKey(id ulid.ULID) string { return string(id[:]) + r.world }

// Outcome returns what a batch id was answered in this run or before, or nil. It is the caller's own copy.
func (r *Run) Outcome(id ulid.ULID) (*stored.Outcome, error) {
	key := r.outcomeKey(id)
	if outcome := r.outcomes[key]; outcome != nil {
		return proto.CloneOf(outcome), nil
	}
	// The fast path: a new id is usually later than every stored one, and then needs no transaction.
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
	if err == nil && outcomeIsDead(outcome, r.base) {
		return nil, nil
	}
	return outcome, err
}

// SetOutcome records a batch id's answer, which must not change until the run is committed.
func (r *Run) SetOutcome(id ulid.ULID, outcome *stored.Outcome) {
	r.outcomes[r.outcomeKey(id)] = outcome
}

// AddBlob adds a design or a manifest.
func (r *Run) AddBlob(blob Blob) {
	r.blobs = append(r.blobs, blob)
	r.size += len(blob.Data)
}

// DropBlob deletes a blob that nothing refers to.
func (r *Run) DropBlob(id BlobID) { r.dropped = append(r.dropped, id) }

// ChangeMarks adds changes of marks. A commit makes them after it has stored its blobs.
func (r *Run) ChangeMarks(changes ...*stored.MarkChange) { r.marks = append(r.marks, changes...) }

// Chain returns the end of the world's hash chain, with what the run holds so far.
func (r *Run) Chain() []byte { return cmp.Or(r.head, r.base).GetChain() }
