package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// cursorKey holds how far the log has followed a cluster's stream.
var cursorKey = []byte("cursor")

// Cursor returns the cursor of the last [Store.CommitAt], or nil.
func (s *Store) Cursor() ([]byte, error) {
	_, cursor, err := s.copyOf(metaBucket, withPrefix(cursorKey))
	return cursor, err
}

// Commit writes runs of different worlds in one transaction, and returns once
// that is on disk. After an error they may be there or not.
func (s *Store) Commit(runs []*Run) error { return s.CommitAt(runs, nil) }

// CommitAt is [Store.Commit] with a cursor, which the same transaction stores unless it is nil.
//
// A commit has three steps, all under the writer's lock:
//
//  1. Lay the runs out in memory, as blocks that go on from the last one.
//  2. Write those, and all else that the runs hold, in one bbolt transaction, which syncs.
//  3. Publish the new blocks and heads in the catalog, where readers look them up.
//
// The invariant is that the catalog never names anything that is not on disk. If step 2 fails, nothing says whether
// the file has the transaction, so the catalog is read from the file again before anything else is written.
func (s *Store) CommitAt(runs []*Run, cursor []byte) error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	if err := s.recover(); err != nil {
		return err
	}

	c := commit{
		after:      s.writer.lastBlock,
		version:    s.writer.version,
		room:       s.writer.payloadRoom(),
		bases:      map[string][]byte{},
		cursor:     cursor,
		indexIsDue: s.writer.indexIsDue(),
	}
	for _, r := range runs {
		if !r.replaces && s.Head(r.world).GetSeq() != r.base.GetSeq() {
			return fmt.Errorf("world %s has moved on since its run was opened", r.world)
		}
		c.addRun(r)
	}
	// bbolt inserts fastest in the order of its keys.
	slices.SortFunc(c.outcomes, func(a, b keyedOutcome) int { return strings.Compare(a.key, b.key) })

	if len(c.replaced) > 0 {
		beginEditions := s.editions.end(c.replaced)
		defer beginEditions()
	}
	err := s.update(func(tx *bolt.Tx) error { return s.write(tx, &c) })
	if err != nil {
		s.trail.Load().lose()
		return errors.Join(err, s.recover())
	}

	s.trail.Load().noteCommit(runs, &c)
	for _, r := range runs {
		r.release()
	}
	s.publish(&c)
	tellObservers(runs)
	return nil
}

// commit is what one transaction writes.
type commit struct {
	// after is the number of the last block before this commit.
	after  uint64
	blocks []*block
	// version is the file's format after it. That rises only with the first columns, so a cluster's node that was
	// upgraded too early, and has moved nothing but its cursor, can go back.
	version uint64
	// room is an empty slice whose capacity the next block's payload may use.
	room []byte

	outcomes []keyedOutcome
	blobs    []Blob
	dropped  []BlobID
	marks    []*stored.MarkChange
	actions  []*stored.Pair
	// bases holds the new base of each world that is trimmed, imported or deleted.
	bases  map[string][]byte
	cursor []byte
	// replaced lists the worlds that begin anew: see replace.go.
	replaced []string
	// indexIsDue is set if the transaction also indexes the blocks before its own.
	indexIsDue bool
}

type keyedOutcome struct {
	key     string
	outcome *stored.Outcome
}

func (c *commit) addRun(r *Run) {
	c.blobs = append(c.blobs, r.blobs...)
	c.dropped = append(c.dropped, r.dropped...)
	c.marks = append(c.marks, r.marks...)
	c.actions = append(c.actions, r.actions...)
	after := c.after
	if r.replaces {
		after++
		r.Head().FirstBlock = after
		c.replaced = append(c.replaced, r.world)
	}
	if r.newBase != nil {
		c.bases[r.world] = withFirstBlock(r.newBase, r.Head().FirstBlock)
	}
	for key, outcome := range r.outcomes {
		// An incremental backup tells by this which outcomes are new.
		outcome.After = after
		c.outcomes = append(c.outcomes, keyedOutcome{key: key, outcome: outcome})
	}

	// Heads are stored in the blocks, so one that changed without a record needs an empty segment to carry it.
	if r.head != nil && len(r.segments) == 0 {
		c.addSegment(&stored.Segment{Head: r.head}, new(segment))
	}
	for _, s := range r.segments {
		c.addSegment(s.entry(r.head), s)
	}
}

// addSegment puts a segment, and its entry in the directory, in the last block. It begins a block if that is full.
func (c *commit) addSegment(entry *stored.Segment, s *segment) {
	if len(c.blocks) == 0 || len(c.blocks[len(c.blocks)-1].payload) >= blockBytes {
		number := c.after + uint64(len(c.blocks)) + 1
		c.blocks = append(c.blocks, &block{number: number, payload: c.room})
	}
	if s.inColumns {
		c.version = Version
	}
	b := c.blocks[len(c.blocks)-1]
	start := len(b.payload)
	b.payload = s.appendTo(b.payload)
	entry.Size = uint64(len(b.payload) - start)
	b.directory.Segments = append(b.directory.Segments, entry)
	c.room = b.payload[len(b.payload):]
}

// write puts a commit in a transaction.
func (s *Store) write(tx *bolt.Tx, c *commit) error {
	if c.version > s.writer.version {
		if err := put(tx.Bucket(metaBucket), versionKey, number(c.version)); err != nil {
			return err
		}
	}
	if c.indexIsDue {
		if err := s.writeIndex(tx); err != nil {
			return err
		}
	}
	for _, world := range c.replaced {
		if err := dropKeyedBy(tx, world); err != nil {
			return err
		}
	}
	if err := c.writeBlocks(tx.Bucket(blocksBucket)); err != nil {
		return err
	}
	if err := c.writeOutcomes(tx.Bucket(outcomesBucket)); err != nil {
		return err
	}
	for _, blob := range c.blobs {
		if err := blob.write(tx, c.after); err != nil {
			return err
		}
	}
	for _, change := range c.marks {
		if err := changeMark(tx, change); err != nil {
			return err
		}
	}
	if err := c.writeActions(tx); err != nil {
		return err
	}
	if err := writeBases(tx, c.bases); err != nil {
		return err
	}
	// Blobs stay while a backup is being read, since that may be for a node that has yet to use them.
	if s.dumps.Load() == 0 {
		for _, id := range c.dropped {
			if err := deleteBlob(tx, id.key()); err != nil {
				return err
			}
		}
	}
	if c.cursor == nil {
		return nil
	}
	return put(tx.Bucket(metaBucket), cursorKey, slices.Clone(c.cursor))
}

func (c *commit) writeBlocks(log *bolt.Bucket) error {
	log.FillPercent = 1 // The log grows only at its end, so its pages need no room for inserts.
	for _, b := range c.blocks {
		value, err := b.encode()
		if err != nil {
			return err
		}
		if err := put(log, number(b.number), value); err != nil {
			return err
		}
		// The bucket's sequence counts the blocks, which reveals any that a damaged page hides.
		if err := log.SetSequence(b.number); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) writeOutcomes(outcomes *bolt.Bucket) error {
	outcomes.FillPercent = 0.95 // Keys begin with a time, so nearly all go at the end.
	for _, o := range c.outcomes {
		if err := putMessage(outcomes, []byte(o.key), o.outcome); err != nil {
			return err
		}
	}
	return nil
}

// publish makes a commit that is on disk known to readers, and to the next commit.
func (s *Store) publish(c *commit) {
	s.writer.version = c.version
	if len(c.outcomes) > 0 {
		newest := max(*s.writer.newestKey.Load(), c.outcomes[len(c.outcomes)-1].key)
		s.writer.newestKey.Store(&newest)
	}
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	if c.indexIsDue {
		s.indexWritten()
	}
	for _, b := range c.blocks {
		s.catalog.note(b)
		s.writer.note(b)
	}
}
