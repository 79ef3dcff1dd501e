package store

import (
	"context"
	"errors"
	"os"
	"runtime"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/base/files"
)

// Sizes returns the file's size, and about how much of it is in use.
func (s *Store) Sizes() (file, used int64, err error) {
	info, err := os.Stat(s.path)
	if err != nil {
		return 0, 0, err
	}
	err = s.view(func(tx *bolt.Tx) error {
		return tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
			stats := bucket.Stats()
			used += int64(stats.BranchAlloc + stats.LeafAlloc)
			return nil
		})
	})
	return info.Size(), used, err
}

// Shrink replaces the file with a copy that has no free pages, and returns its size. The store is then closed.
func (s *Store) Shrink(ctx context.Context) (size int64, err error) {
	if _, err := s.Reclaim(ctx); err != nil {
		return 0, err
	}
	draft := files.DraftOf(s.path)
	defer os.Remove(draft) //nolint:errcheck // It is gone if all went well.
	copied, err := bolt.Open(draft, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return 0, err
	}
	if err = s.flushIndex(); err == nil {
		err = guarded(func() error { return bolt.Compact(copied, s.db, loadBytes) })
	}
	if err = errors.Join(err, copied.Sync(), copied.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(draft)
	if err == nil && runtime.GOOS == "windows" { // It replaces no open file. Elsewhere the lock is held to the end.
		err = s.Close()
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), errors.Join(files.Publish(draft, s.path, true), s.Close())
}
