package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

type writerState struct {
	// mu is held through each commit of runs, and guards the fields that aren't atomic.
	mu                 sync.Mutex
	lastBlock, indexed uint64
	// unindexed holds the worlds, and segments counts the segments, of the blocks after indexed.
	unindexed map[string]bool
	segments  int
	// maxBlocks is how many blocks may follow indexed.
	maxBlocks uint64
	// payloads has room for those of a usual commit.
	payloads []byte

	// newestKey is the greatest key of an outcome. Most new ones are greater, and need no look-up.
	newestKey atomic.Pointer[string]
	// suspect is set from a failed transaction until the file has been read again.
	suspect atomic.Bool
}

func (w *writerState) note(b *block) {
	w.lastBlock, w.segments = b.number, w.segments+len(b.directory.Segments)
	for _, segment := range b.directory.Segments {
		w.unindexed[segment.Head.World] = true
	}
}

// Recover reads the file again if a transaction has failed, since a commit that
// failed may be there all the same. It must succeed before a run is opened.
func (s *Store) Recover() error {
	if !s.writer.suspect.Load() {
		return nil
	}
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	return s.recover()
}

func (s *Store) recover() error {
	if !s.writer.suspect.Load() {
		return nil
	}
	return s.reopen()
}

// commit is what one transaction writes.
type commit struct {
	blocks   []*block
	outcomes []keyedOutcome
	blobs    []Blob
	dropped  []BlobID
	bases    map[string][]byte
	cursor   []byte
	// room is where the next block's payload goes.
	room []byte
	// index is set if the transaction also indexes the blocks before its own.
	index bool
}

type keyedOutcome struct {
	key     string
	outcome *stored.Outcome
}

// Commit writes runs of different worlds in one transaction, and returns once
// that is on disk. After an error they may be there or not.
func (s *Store) Commit(runs []*Run) error { return s.CommitAt(runs, nil) }

// cursorKey holds how far the log has followed a cluster's stream.
var cursorKey = []byte("cursor")

// Cursor returns the cursor of the last [Store.CommitAt], or nil.
func (s *Store) Cursor() ([]byte, error) {
	_, cursor, err := s.copyOf(metaBucket, withPrefix(cursorKey))
	return cursor, err
}

// CommitAt is [Store.Commit] with a cursor, which the same transaction stores unless it is nil.
func (s *Store) CommitAt(runs []*Run, cursor []byte) error {
	w := &s.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := s.recover(); err != nil {
		return err
	}
	if w.payloads == nil {
		w.payloads = make([]byte, 0, 32*blockBytes)
	}
	c := commit{cursor: cursor, room: w.payloads, bases: map[string][]byte{}, index: w.lastBlock-w.indexed >= w.maxBlocks || w.segments >= maxUnindexedSegments}
	for _, r := range runs {
		if s.Head(r.world).GetSeq() != r.base.GetSeq() {
			return fmt.Errorf("world %s has moved on since its run was opened", r.world)
		}
		c.add(r, w.lastBlock)
	}
	slices.SortFunc(c.outcomes, func(a, b keyedOutcome) int { return strings.Compare(a.key, b.key) })
	if err := s.update(func(tx *bolt.Tx) error { return s.write(tx, &c) }); err != nil {
		return errors.Join(err, s.recover())
	}

	for _, r := range runs {
		r.release()
	}
	if n := len(c.outcomes); n > 0 {
		w.newestKey.Store(new(max(*w.newestKey.Load(), c.outcomes[n-1].key)))
	}
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	if c.index {
		s.indexWritten()
	}
	for _, b := range c.blocks {
		s.catalog.note(b)
		w.note(b)
	}
	return nil
}

func (c *commit) add(r *Run, lastBlock uint64) {
	c.blobs, c.dropped = append(c.blobs, r.blobs...), append(c.dropped, r.dropped...)
	if r.newBase != nil {
		c.bases[r.world] = r.newBase
	}
	for key, outcome := range r.outcomes {
		outcome.After = lastBlock
		c.outcomes = append(c.outcomes, keyedOutcome{key, outcome})
	}
	if r.head != nil && len(r.segments) == 0 {
		c.addSegment(r.head, nil, lastBlock)
	}
	for _, segment := range r.segments {
		head := copyHead(r.head)
		head.Seq, head.Time, head.Chain = segment.lastSeq, segment.time, segment.chain
		c.addSegment(head, *segment.frames, lastBlock)
	}
}

func (c *commit) addSegment(head *stored.Head, frames []byte, lastBlock uint64) {
	if len(c.blocks) == 0 || len(c.blocks[len(c.blocks)-1].payload) >= blockBytes {
		c.blocks = append(c.blocks, &block{number: lastBlock + uint64(len(c.blocks)) + 1, payload: c.room})
	}
	b := c.blocks[len(c.blocks)-1]
	b.directory.Segments = append(b.directory.Segments, &stored.Segment{Head: head, Size: uint64(len(frames))})
	b.payload = append(b.payload, frames...)
	c.room = b.payload[len(b.payload):]
}

func (s *Store) write(tx *bolt.Tx, c *commit) error {
	if c.index {
		if err := s.writeIndex(tx); err != nil {
			return err
		}
	}
	log, outcomes := tx.Bucket(blocksBucket), tx.Bucket(outcomesBucket)
	log.FillPercent, outcomes.FillPercent = 1, 0.95 // Both grow at their ends.
	for _, b := range c.blocks {
		value, err := b.encode()
		if err != nil {
			return err
		}
		if err := errors.Join(put(log, number(b.number), value), log.SetSequence(b.number)); err != nil {
			return err
		}
	}
	for _, o := range c.outcomes {
		if err := putMessage(outcomes, []byte(o.key), o.outcome); err != nil {
			return err
		}
	}
	for _, blob := range c.blobs {
		if err := blob.write(tx, s.writer.lastBlock); err != nil {
			return err
		}
	}
	if err := writeBases(tx, c.bases); err != nil {
		return err
	}
	if s.dumps.Load() > 0 { // The backup may be for a node that has yet to use them.
		c.dropped = nil
	}
	for _, id := range c.dropped {
		if err := tx.Bucket(blobsBucket).Delete(blobKey(id.Hash, id.Kind)); err != nil {
			return err
		}
	}
	if c.cursor == nil {
		return nil
	}
	return put(tx.Bucket(metaBucket), cursorKey, slices.Clone(c.cursor))
}
