package store

import (
	"bytes"
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
)

// summariesBucket is made with its first summary.
var summariesBucket = []byte("summaries")

// Summary is a node of a world's lookup index, which can be made again from the log.
type Summary struct {
	Tier   int
	Number uint64
	Data   []byte
}

func summaryKey(world string, tier int, n uint64) []byte {
	return worldKey(world, append([]byte{byte(tier)}, number(n)...))
}

// PutSummaries stores summaries of one edition of a world together.
func (s *Store) PutSummaries(edition Edition, summaries []Summary) error {
	return s.updateIn(edition, func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(summariesBucket)
		for _, summary := range summaries {
			if err == nil {
				err = put(bucket, summaryKey(edition.world, summary.Tier, summary.Number), summary.Data)
			}
		}
		return err
	})
}

// ReadSummary lends a summary to read, which must be quick and keep nothing. It reports whether there is one.
func (s *Store) ReadSummary(world string, tier int, n uint64, read func(data []byte)) (found bool, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		bucket, key := tx.Bucket(summariesBucket), summaryKey(world, tier, n)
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
	return s.dropWhile(edition, summariesBucket, prefix, func(key []byte) (dead, more bool) {
		return bytes.Compare(key, end) < 0, bytes.Compare(key, end) < 0
	})
}

// CountSummaries counts a world's summaries of tier 1, which are written in order.
func (s *Store) CountSummaries(world string) (count uint64, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		bucket, prefix := tx.Bucket(summariesBucket), worldKey(world, []byte{1})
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
