package store

import (
	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// feedBucket is made with its first cursor.
var feedBucket = []byte("feed")

// FeedCursors returns how far each world has been relayed. A damaged cursor is left out, which only causes repeats.
func (s *Store) FeedCursors() (map[string]*stored.FeedCursor, error) {
	cursors := map[string]*stored.FeedCursor{}
	return cursors, s.view(func(tx *bolt.Tx) error {
		if tx.Bucket(feedBucket) == nil {
			return nil
		}
		return tx.Bucket(feedBucket).ForEach(func(world, sealed []byte) error {
			if cursor := new(stored.FeedCursor); decode(world, sealed, cursor) == nil {
				cursors[string(world)] = cursor
			}
			return nil
		})
	})
}

// PutFeedCursors stores some worlds' cursors together.
func (s *Store) PutFeedCursors(cursors map[string]*stored.FeedCursor) error {
	defer func() { s.trail.Load().noteFeed(cursors) }()
	return s.update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(feedBucket)
		for world, cursor := range cursors {
			if err == nil {
				err = putMessage(bucket, []byte(world), cursor)
			}
		}
		return err
	})
}
