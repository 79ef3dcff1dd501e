package store

import (
	"bytes"
	"encoding/binary"
	"iter"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/stored"
)

// marksBucket has the marks of the blobs that have one. A file from before there were marks gets it with its next blob.
var marksBucket = []byte("marks")

// Mark says whether a blob may be freed. One above 0 is the time when the blob was found unused, in Unix microseconds.
// The numbers are stored.
type Mark int64

const (
	// Unmarked is a blob that was in use at the last sweep, or has been staged since.
	Unmarked Mark = 0
	// Kept is a manifest that stays, used or not.
	Kept Mark = -1
)

// UnusedAt returns the mark of a blob that is found unused at a time.
func UnusedAt(t time.Time) Mark { return Mark(max(t.UnixMicro(), 1)) }

// IsUnused reports whether the blob waits to be freed.
func (m Mark) IsUnused() bool { return m > 0 }

// Listed is a stored blob without its content.
type Listed struct {
	ID   BlobID
	Mark Mark
	// Bytes is its size in the file.
	Bytes int64
}

// Remark returns a change of the blob's mark, which does nothing if that is no longer as listed.
func (l Listed) Remark(to Mark) *stored.MarkChange {
	return &stored.MarkChange{Blob: l.ID.key(), From: new(int64(l.Mark)), To: int64(to)}
}

// Free returns the blob's deletion, which does nothing if its mark is no longer as listed.
func (l Listed) Free() *stored.MarkChange {
	return &stored.MarkChange{Blob: l.ID.key(), From: new(int64(l.Mark)), Frees: true}
}

// SetMark returns a change of the blob's mark, whatever that is now.
func (id BlobID) SetMark(to Mark) *stored.MarkChange {
	return &stored.MarkChange{Blob: id.key(), To: int64(to)}
}

// markWithoutRecord is for data from before there were marks. It can't tell which manifests were staged on purpose.
func markWithoutRecord(kind BlobKind) Mark {
	if kind == ManifestBlob {
		return Kept
	}
	return Unmarked
}

func markOf(tx *bolt.Tx, key []byte) (Mark, error) {
	marks := tx.Bucket(marksBucket)
	if marks == nil {
		return markWithoutRecord(blobIDOf(key).Kind), nil
	}
	mark, err := getNumber(marks, key)
	return Mark(mark), err
}

func putMark(marks *bolt.Bucket, key []byte, mark Mark) error {
	if mark == Unmarked {
		return marks.Delete(key)
	}
	return put(marks, key, binary.BigEndian.AppendUint64(nil, uint64(mark)))
}

// marksToWrite returns the bucket, which it makes if the file has none.
func marksToWrite(tx *bolt.Tx) (*bolt.Bucket, error) {
	if marks := tx.Bucket(marksBucket); marks != nil {
		return marks, nil
	}
	marks, err := tx.CreateBucket(marksBucket)
	if err != nil {
		return nil, err
	}
	return marks, tx.Bucket(blobsBucket).ForEach(func(key, _ []byte) error {
		return putMark(marks, bytes.Clone(key), markWithoutRecord(blobIDOf(key).Kind))
	})
}

func changeMark(tx *bolt.Tx, change *stored.MarkChange) error {
	marks, err := marksToWrite(tx)
	if err != nil || tx.Bucket(blobsBucket).Get(change.Blob) == nil {
		return err
	}
	if change.From != nil {
		mark, err := markOf(tx, change.Blob)
		if err != nil || mark != Mark(*change.From) {
			return err
		}
	}
	if change.Frees {
		return deleteBlob(tx, change.Blob)
	}
	return putMark(marks, change.Blob, Mark(change.To))
}

// MarkOf returns a blob's mark, and whether the blob is there.
func (s *Store) MarkOf(id BlobID) (mark Mark, isStored bool, err error) {
	err = s.view(func(tx *bolt.Tx) (err error) {
		isStored = tx.Bucket(blobsBucket).Get(id.key()) != nil
		if isStored {
			mark, err = markOf(tx, id.key())
		}
		return err
	})
	return mark, isStored, err
}

// listedAtOnce is how many blobs one transaction lists.
const listedAtOnce = 4096

// ListBlobs yields the blobs from a hash on, in order. It holds no transaction while the caller works, and stops at the
// first error.
func (s *Store) ListBlobs(from design.Hash) iter.Seq2[Listed, error] {
	return func(yield func(Listed, error) bool) {
		for next := from[:]; next != nil; {
			var page []Listed
			var err error
			if page, next, err = s.listFrom(next); err != nil {
				yield(Listed{}, err)
				return
			}
			for _, blob := range page {
				if !yield(blob, nil) {
					return
				}
			}
		}
	}
}

// listFrom returns some blobs, and the key of the next unless they are the last.
func (s *Store) listFrom(from []byte) (page []Listed, next []byte, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		c := tx.Bucket(blobsBucket).Cursor()
		key, value := c.Seek(from)
		for ; key != nil && len(page) < listedAtOnce; key, value = c.Next() {
			mark, err := markOf(tx, key)
			if err != nil {
				return err
			}
			page = append(page, Listed{ID: blobIDOf(key), Mark: mark, Bytes: int64(len(value))})
		}
		next = bytes.Clone(key)
		return nil
	})
	return page, next, err
}
