package store

import (
	"bytes"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// One commit can replace a world's history by another, while the other worlds go on:
//
//  1. It writes the whole new history as new blocks, and notes the first of those in the head.
//  2. It deletes all that is keyed by the world: its index, base, snapshots and summaries.
//  3. The old segments and outcomes lie among those of all other worlds, and finding them would hold those up. They
//     stay, and are known to be dead by the head's first block. Reclaim frees them afterwards.
//
// The invariant is that a segment lives only if its own head names the same first block as the world's, and an outcome
// only if it was stored no earlier. Backups and salvages carry those numbers along, and a load applies the same test.

// ErrRestoredSince says that an incremental backup can't go on from a mark, and a whole one must be made.
var ErrRestoredSince = errors.New("a world has been restored since the earlier backup")

// NewReplacement opens a run that begins a world anew, in place of all that the store has of it.
// The run must get a record.
func (s *Store) NewReplacement(world string) *Run {
	return &Run{store: s, world: world, replaces: true, outcomes: map[string]*stored.Outcome{}}
}

func segmentIsDead(segment *stored.Segment, head *stored.Head) bool {
	return segment.Head.GetFirstBlock() != head.GetFirstBlock()
}

func outcomeIsDead(outcome *stored.Outcome, head *stored.Head) bool {
	return outcome.GetAfter() < head.GetFirstBlock()
}

// checkNoneReplacedAfter fails with [ErrRestoredSince] if a world's history was replaced after a block.
func checkNoneReplacedAfter(block uint64, heads []*stored.Head) error {
	for _, head := range heads {
		if head.FirstBlock > block {
			return fmt.Errorf("%w (%s)", ErrRestoredSince, head.World)
		}
	}
	return nil
}

// withFirstBlock adds that field to an encoded base. Both zstd frames and protobuf messages can be joined.
func withFirstBlock(base []byte, block uint64) []byte {
	if block == 0 {
		return base
	}
	field, _ := (&stored.Base{FirstBlock: block}).MarshalVT() // A number can't fail.
	return compress(base, field)
}

// dropKeyedBy deletes all that is found by a world's name and a seq. It reads no value, so damage is no obstacle.
func dropKeyedBy(tx *bolt.Tx, world string) error {
	for _, name := range [][]byte{indexBucket, snapshotsBucket, partsBucket, lowSummariesBucket, highSummariesBucket} {
		if err := dropPrefix(tx.Bucket(name), worldKey(world, nil)); err != nil {
			return err
		}
	}
	return tx.Bucket(basesBucket).Delete(baseKey(world))
}

// dropPrefix deletes the keys with a prefix from a bucket, which may be nil.
func dropPrefix(bucket *bolt.Bucket, prefix []byte) error {
	if bucket == nil {
		return nil
	}
	var keys [][]byte
	c := bucket.Cursor()
	for key, _ := c.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = c.Next() {
		keys = append(keys, bytes.Clone(key))
	}
	for _, key := range keys {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}
