package store

import (
	"bytes"
	"fmt"
	"iter"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// walkBytes is how much one transaction of a walk reads.
const walkBytes = 256 << 10

// walk yields copies of a bucket's checked pairs whose keys have a prefix, in order. It holds no
// transaction while the caller works, and stops at the first error. A bucket that isn't there is empty.
func (s *Store) walk(bucket, prefix []byte) iter.Seq2[*stored.Pair, error] {
	return s.walkFrom(bucket, prefix, prefix)
}

func (s *Store) walkFrom(bucket, prefix, from []byte) iter.Seq2[*stored.Pair, error] {
	return func(yield func(*stored.Pair, error) bool) {
		for more := true; more; {
			var pairs []*stored.Pair
			err := s.view(func(tx *bolt.Tx) error {
				if more = false; tx.Bucket(bucket) == nil {
					return nil
				}
				c, size := tx.Bucket(bucket).Cursor(), 0
				for key, sealed := c.Seek(from); key != nil && bytes.HasPrefix(key, prefix); key, sealed = c.Next() {
					if more = size >= walkBytes; more {
						break
					}
					value, err := unseal(key, sealed)
					if err != nil {
						return err
					} else if bytes.Compare(key, from) < 0 {
						return fmt.Errorf("%w: the keys around %x are out of order", ErrDamaged, key)
					}
					pairs, size = append(pairs, &stored.Pair{Key: bytes.Clone(key), Value: bytes.Clone(value)}), size+len(key)+len(value)
					from = append(bytes.Clone(key), 0)
				}
				return nil
			})
			for _, pair := range pairs {
				if !yield(pair, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, fmt.Errorf("in %s: %w", bucket, err))
				return
			}
		}
	}
}

// sweeper deletes and replaces pairs in transactions that are short, since receipts wait behind them.
type sweeper struct {
	store *Store
	// edition is what the changes were derived from.
	edition Edition
	bucket  []byte
	// isStillDead, if set, is asked again about each pair in the transaction that deletes it.
	isStillDead func(key, value []byte) bool
	// pending pairs without a value are deleted.
	pending []*stored.Pair
	size    int
}

func (w *sweeper) set(key, value []byte) error {
	const deletionBytes = 1 << 10
	w.pending, w.size = append(w.pending, &stored.Pair{Key: key, Value: value}), w.size+len(value)+deletionBytes
	if w.size < snapshotTxBytes {
		return nil
	}
	return w.flush()
}

func (w *sweeper) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	defer func() { w.pending, w.size = nil, 0 }()
	return w.store.updateIn(w.edition, func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(w.bucket)
		for _, pair := range w.pending {
			if err == nil && pair.Value == nil {
				err = w.delete(bucket, pair.Key)
			} else if err == nil {
				err = put(bucket, pair.Key, pair.Value)
			}
		}
		return err
	})
}

func (w *sweeper) delete(bucket *bolt.Bucket, key []byte) error {
	if w.isStillDead != nil {
		value, damage := unseal(key, bucket.Get(key))
		if damage == nil && !w.isStillDead(key, value) {
			return nil
		}
	}
	return bucket.Delete(key)
}

// dropWhile deletes those pairs of a walk that drop wants, until it says to stop.
func (s *Store) dropWhile(edition Edition, bucket, prefix []byte, drop func(key []byte) (dead, more bool)) error {
	sweep := sweeper{store: s, edition: edition, bucket: bucket}
	for pair, err := range s.walk(bucket, prefix) {
		if err != nil {
			return err
		}
		dead, more := drop(pair.Key)
		if dead {
			err = sweep.set(pair.Key, nil)
		}
		if err != nil {
			return err
		} else if !more {
			break
		}
	}
	return sweep.flush()
}
