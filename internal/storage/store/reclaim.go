package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/internal/wire/stored"
)

// Reclaim frees, for the file to use again, all that the worlds' bases, or restores, have replaced.
// It can be cut off and repeated. While a backup is being read it reports false, and does nothing.
func (s *Store) Reclaim(ctx context.Context) (done bool, err error) {
	s.trail.Load().awaitBases(ctx)
	if !s.dumping.TryLock() {
		s.holdFreeing()
		return false, nil
	}
	defer s.dumping.Unlock()
	edition := s.Edition("")
	if err := s.reclaimReplaced(ctx, edition); err != nil {
		return false, err
	}
	heads := s.Heads()
	if s.trail.Load().readsReplacedHistory() {
		s.holdFreeing()
		return false, nil
	}
	s.freeingHeldSince.Store(nil)
	trimmed := map[string]*stored.Head{}
	var horizon int64
	for _, head := range heads {
		if head.Base > 0 {
			trimmed[head.World], horizon = head, max(horizon, head.Horizon)
		}
	}
	if len(trimmed) == 0 {
		return true, nil
	}
	// A start reads the blocks after the index, and would miss those that are freed.
	if err := s.flushIndex(); err != nil {
		return false, err
	}
	var last uint64
	var behind []*stored.Head
	for _, head := range trimmed {
		block, err := s.lastDeadBlock(head)
		if err != nil {
			return false, err
		} else if block > 0 {
			last, behind = max(last, block), append(behind, head)
		}
	}
	if err := s.reclaimBlocks(ctx, edition, trimmed, last); err != nil {
		return false, err
	}
	err = s.dropWhile(edition, outcomesBucket, nil, func(key []byte) (dead, more bool) {
		id, world := splitOutcomeKey(key)
		return IsTooOld(id, trimmed[world]), int64(id.Time()) < horizon/1000 && ctx.Err() == nil
	})
	for _, head := range behind {
		if err == nil {
			err = s.reclaimSnapshots(edition, head)
		}
		if err == nil { // Last, since it is what tells that the world has something to free.
			err = s.reclaimIndex(edition, head)
		}
	}
	return err == nil, err
}

// IsTooOld reports whether a batch id is from before the outcomes that its world keeps.
func IsTooOld(id ulid.ULID, head *stored.Head) bool { return int64(id.Time()) < head.GetHorizon()/1000 }

func splitOutcomeKey(key []byte) (id ulid.ULID, world string) {
	return id, string(key[copy(id[:], key):])
}

// eachDeadRun visits the index runs that locate something before a world's base, with how many of their segments do.
func (s *Store) eachDeadRun(head *stored.Head, visit func(key []byte, run *stored.IndexRun, dead int) error) error {
	for pair, err := range s.walk(indexBucket, worldKey(head.World, nil)) {
		run := new(stored.IndexRun)
		if err == nil {
			err = run.UnmarshalVT(pair.Value)
		}
		dead, _ := slices.BinarySearch(run.LastSeqs, head.Base+1)
		if err == nil && dead > 0 {
			err = visit(pair.Key, run, dead)
		}
		if err != nil || dead < len(run.Blocks) {
			return err
		}
	}
	return nil
}

func (s *Store) lastDeadBlock(head *stored.Head) (last uint64, err error) {
	err = s.eachDeadRun(head, func(_ []byte, run *stored.IndexRun, dead int) error {
		last = run.Blocks[dead-1]
		return nil
	})
	return last, err
}

func (s *Store) reclaimIndex(edition Edition, head *stored.Head) error {
	sweep := sweeper{store: s, edition: edition, bucket: indexBucket}
	err := s.eachDeadRun(head, func(key []byte, run *stored.IndexRun, dead int) error {
		if dead == len(run.Blocks) {
			return sweep.set(key, nil)
		}
		value, err := (&stored.IndexRun{Blocks: run.Blocks[dead:], LastSeqs: run.LastSeqs[dead:], LastTimes: run.LastTimes[dead:]}).MarshalVT()
		if err != nil {
			return err
		}
		return sweep.set(key, value)
	})
	if err != nil {
		return err
	}
	return sweep.flush()
}

// reclaimBlocks writes each block again without its dead segments, or deletes it if it has no others.
func (s *Store) reclaimBlocks(
	ctx context.Context, edition Edition, trimmed map[string]*stored.Head, last uint64,
) error {
	lives := func(segment *stored.Segment) bool {
		return segment.Size > 0 && segment.Head.Seq > trimmed[segment.Head.World].GetBase()
	}
	sweep := sweeper{store: s, edition: edition, bucket: blocksBucket}
	for pair, err := range s.walk(blocksBucket, nil) {
		if err != nil {
			return err
		} else if binary.BigEndian.Uint64(pair.Key) > last {
			break
		}
		value, changed, err := filterBlock(pair.Value, lives)
		if err == nil && changed {
			err = sweep.set(pair.Key, value)
		}
		if err != nil {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return sweep.flush()
}

// reclaimSnapshots keeps the parts that a later snapshot may share: those written since the base, and its own.
func (s *Store) reclaimSnapshots(edition Edition, head *stored.Head) error {
	base, err := s.Base(head.World)
	if err != nil {
		return err
	}
	shared := map[string]bool{}
	for _, part := range base.Parts {
		shared[string(part.Id)] = true
	}
	prefix := worldKey(head.World, nil)
	isEarly := func(key []byte) bool { return bytes.Compare(key[len(prefix):], number(head.Base+1)) < 0 }
	err = s.dropWhile(edition, snapshotsBucket, prefix, func(key []byte) (dead, more bool) {
		return isEarly(key), isEarly(key)
	})
	if err != nil {
		return err
	}
	return s.dropWhile(edition, partsBucket, prefix, func(key []byte) (dead, more bool) {
		return isEarly(key) && !shared[string(key[len(prefix):])], isEarly(key)
	})
}
