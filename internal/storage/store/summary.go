package store

import (
	"bytes"
	"context"
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
)

// The buckets of summaries are made with their first. Tier 1 has its own, since bbolt writes a new value's neighbours
// again, and the summaries of higher tiers are large.
var (
	lowSummariesBucket  = []byte("summaries 1")
	highSummariesBucket = []byte("summaries 2+")
	// formerSummariesBucket has those of format 1. They are never read, but derived again.
	formerSummariesBucket = []byte("summaries")
)

func summariesBucket(tier int) []byte {
	if tier == 1 {
		return lowSummariesBucket
	}
	return highSummariesBucket
}

// Summary is a node of a world's lookup index, which can be made again from the log.
type Summary struct {
	// Edition is that of the world which it was made from.
	Edition Edition
	Tier    int
	Number  uint64
	Data    []byte
}

func summaryKey(world string, tier int, n uint64) []byte {
	return worldKey(world, append([]byte{byte(tier)}, number(n)...))
}

// PutSummaries stores summaries together, but for those whose edition has ended: see [Store.updateIn].
func (s *Store) PutSummaries(summaries []Summary) error {
	return s.update(func(tx *bolt.Tx) error {
		if tx.Bucket(lowSummariesBucket) == nil {
			// A program of format 1 would keep these through a restore, so it must not open the file any more.
			if err := put(tx.Bucket(metaBucket), versionKey, number(Version)); err != nil {
				return err
			}
		}
		for _, summary := range summaries {
			if summary.Edition.Check() != nil {
				continue
			}
			bucket, err := tx.CreateBucketIfNotExists(summariesBucket(summary.Tier))
			if err != nil {
				return err
			}
			if err := put(bucket, summaryKey(summary.Edition.world, summary.Tier, summary.Number), summary.Data); err != nil {
				return err
			}
		}
		return nil
	})
}

// DropFormerSummaries frees those of format 1, in short transactions, until none is left or ctx ends.
func (s *Store) DropFormerSummaries(ctx context.Context) error {
	for ctx.Err() == nil {
		var left bool
		err := s.view(func(tx *bolt.Tx) error {
			left = tx.Bucket(formerSummariesBucket) != nil
			return nil
		})
		if err != nil || !left {
			return err
		}
		if err := s.update(dropSomeFormerSummaries); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func dropSomeFormerSummaries(tx *bolt.Tx) error {
	const atOnce = 256
	c := tx.Bucket(formerSummariesBucket).Cursor()
	for range atOnce {
		if key, _ := c.First(); key == nil {
			return tx.DeleteBucket(formerSummariesBucket)
		}
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return nil
}

// ReadSummary lends a summary to read, which must be quick and keep nothing. It reports whether there is one.
func (s *Store) ReadSummary(world string, tier int, n uint64, read func(data []byte)) (found bool, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		bucket, key := tx.Bucket(summariesBucket(tier)), summaryKey(world, tier, n)
		if bucket == nil || bucket.Get(key) == nil {
			return nil
		}
		data, err := unseal(key, bucket.Get(key))
		if found = err == nil; found {
			read(data)
		}
		return err
	})
	return found, err
}

// DropSummaries deletes a world's first summaries of a tier.
func (s *Store) DropSummaries(edition Edition, tier int, count uint64) error {
	prefix := worldKey(edition.world, []byte{byte(tier)})
	end := summaryKey(edition.world, tier, count)
	return s.dropWhile(edition, summariesBucket(tier), prefix, func(key []byte) (dead, more bool) {
		return bytes.Compare(key, end) < 0, bytes.Compare(key, end) < 0
	})
}

// CountSummaries counts a world's summaries of tier 1, which are written in order.
func (s *Store) CountSummaries(world string) (count uint64, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		bucket, prefix := tx.Bucket(lowSummariesBucket), worldKey(world, []byte{1})
		if bucket == nil {
			return nil
		}
		c := bucket.Cursor()
		key, _ := c.Seek(summaryKey(world, 2, 0))
		if key == nil {
			key, _ = c.Last()
		} else {
			key, _ = c.Prev()
		}
		if n, ok := bytes.CutPrefix(key, prefix); ok {
			count = binary.BigEndian.Uint64(n) + 1
		}
		return nil
	})
	return count, err
}
