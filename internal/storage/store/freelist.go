package store

import (
	"encoding/binary"
	"errors"
	"math"
	"os"

	bolt "go.etcd.io/bbolt"
)

// bbolt writes its whole list of free pages with every commit, at 8 bytes a page. After a large trim that would be
// megabytes for each receipt. So a commit has the list only while it is short, and a long one is written once, when
// the store is closed.
//
// After a crash, bbolt then finds the free pages by going through those in use. It does that in a goroutine of its
// own, where a damaged page would end the process without a word of the cause. checkBeforeScan meets the damage first.

// maxListedPages is the longest list that every commit writes. It adds 64 KiB to each.
const maxListedPages = 8192

// A header has noFreelist in place of the list's page if its commit wrote none.
const (
	headerFreelistAt = 48
	noFreelist       = math.MaxUint64
)

// freelistIsLong reports whether commits should leave the list out.
func freelistIsLong(db *bolt.DB) bool {
	stats := db.Stats()
	return stats.FreePageN+stats.PendingPageN > maxListedPages
}

// writeFreelist commits the list if the last commit left it out, so that the next start needs no scan.
func (s *Store) writeFreelist() error {
	if !s.db.NoFreelistSync {
		return nil
	}
	s.db.NoFreelistSync = false
	return guarded(func() error { return transact(s.db, func(*bolt.Tx) error { return nil }) })
}

// transact is [bolt.DB.Update] without the scan that follows a panic there. The file is opened anew after any failure.
func transact(db *bolt.DB, f func(*bolt.Tx) error) error {
	tx, err := db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only if the transaction has ended.
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// checkBeforeScan checks the pages of a file whose last commit wrote no list.
func checkBeforeScan(path string) error {
	// Opened like this, bbolt takes its lock and picks the header, but reads no list.
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockTimeout, ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // It was only read.
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = db.View(func(tx *bolt.Tx) error {
		pageSize := int64(db.Info().PageSize)
		var header [headerBytes]byte
		if _, err := file.ReadAt(header[:], int64(tx.ID()%2)*pageSize); err != nil {
			return err
		}
		if binary.NativeEndian.Uint64(header[headerFreelistAt:]) != noFreelist {
			return nil
		}
		pages := pageChecker{file: file, pageSize: pageSize, isUsed: make([]bool, tx.Size()/pageSize)}
		return pages.checkTree(uint64(tx.Cursor().Bucket().Root()), nil, nil)
	})
	return errors.Join(err, file.Close())
}
