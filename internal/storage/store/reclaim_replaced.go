package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// reclaimedKey holds the block before which nothing of a replaced history is left.
var reclaimedKey = []byte("reclaimed")

// reclaimReplaced frees the dead segments and outcomes of replaced histories.
func (s *Store) reclaimReplaced(ctx context.Context, edition Edition) error {
	heads := map[string]*stored.Head{}
	var end, reclaimed uint64
	for _, head := range s.Heads() {
		heads[head.World] = head
		end = max(end, head.FirstBlock)
	}
	err := s.view(func(tx *bolt.Tx) (err error) {
		reclaimed, err = getNumber(tx.Bucket(metaBucket), reclaimedKey)
		return err
	})
	if err != nil || end <= reclaimed {
		return err
	}
	if err := s.flushIndex(); err != nil {
		return err
	}
	if err := s.dropDeadSegments(ctx, edition, heads, end); err != nil {
		return err
	}
	if err := s.dropDeadOutcomes(ctx, edition, heads); err != nil {
		return err
	}
	return s.updateIn(edition, func(tx *bolt.Tx) error { return put(tx.Bucket(metaBucket), reclaimedKey, number(end)) })
}

// dropDeadSegments goes through the blocks before end. It also deletes a damaged one that no world needs any more,
// which would otherwise fail every backup and verify.
func (s *Store) dropDeadSegments(
	ctx context.Context, edition Edition, heads map[string]*stored.Head, end uint64,
) error {
	lives := func(segment *stored.Segment) bool { return !segmentIsDead(segment, heads[segment.Head.GetWorld()]) }
	sweep := sweeper{store: s, edition: edition, bucket: blocksBucket}
	for next := uint64(1); ctx.Err() == nil; {
		n, value, err := s.blockFrom(next)
		if n < next {
			return errors.Join(err, sweep.flush())
		} else if n >= end {
			return sweep.flush()
		}
		next = n + 1
		changed := true
		switch {
		case errors.Is(err, ErrDamaged):
			err = s.checkUnneeded(n, heads)
		case err == nil:
			value, changed, err = filterBlock(value, lives)
		}
		if err == nil && changed {
			err = sweep.set(number(n), value)
		}
		if err != nil {
			return errors.Join(err, sweep.flush())
		}
	}
	return ctx.Err()
}

// blockFrom returns the first block from a number on. n is 0 if there is none, and is set even if the value is damaged.
func (s *Store) blockFrom(first uint64) (n uint64, value []byte, err error) {
	_, value, err = s.copyOf(blocksBucket, func(c *bolt.Cursor) ([]byte, []byte) {
		key, sealed := c.Seek(number(first))
		if len(key) == 8 {
			n = binary.BigEndian.Uint64(key)
		}
		return key, sealed
	})
	return n, value, err
}

// checkUnneeded fails if a damaged block holds any history that is kept. The index must cover that block.
func (s *Store) checkUnneeded(block uint64, heads map[string]*stored.Head) error {
	for pair, err := range s.walk(indexBucket, nil) {
		run := new(stored.IndexRun)
		if err == nil {
			err = run.UnmarshalVT(pair.Value)
		}
		if err != nil {
			return err
		}
		world, _, _ := bytes.Cut(pair.Key, []byte{0})
		for i, n := range run.Blocks {
			if n == block && run.LastSeqs[i] > heads[string(world)].GetBase() {
				return fmt.Errorf("%w: block %d, which holds events of world %s", ErrDamaged, block, world)
			}
		}
	}
	return nil
}

// dropDeadOutcomes deletes each only if it is still dead, since its batch may be sent again meanwhile.
func (s *Store) dropDeadOutcomes(ctx context.Context, edition Edition, heads map[string]*stored.Head) error {
	isDead := func(key, value []byte) bool {
		_, world := splitOutcomeKey(key)
		if heads[world].GetFirstBlock() == 0 {
			return false
		}
		outcome := new(stored.Outcome)
		return outcome.UnmarshalVT(value) == nil && outcomeIsDead(outcome, heads[world])
	}
	sweep := sweeper{store: s, edition: edition, bucket: outcomesBucket, isStillDead: isDead}
	for pair, err := range s.walk(outcomesBucket, nil) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if !isDead(pair.Key, pair.Value) {
			continue
		}
		if err := sweep.set(pair.Key, nil); err != nil {
			return err
		}
	}
	return sweep.flush()
}
