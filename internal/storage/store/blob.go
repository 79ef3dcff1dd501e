package store

import (
	"encoding/binary"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/model/design"
)

// ErrNoBlob is wrapped by the error for a hash under which nothing is stored.
var ErrNoBlob = errors.New("nothing is staged under that hash")

// BlobKind says what a blob was checked to be. The numbers are stored.
type BlobKind byte

// The kinds.
const (
	DesignBlob BlobKind = iota + 1
	ManifestBlob
	// StateBlob is the state that a fork begins with.
	StateBlob
	// PageBlob is a piece of something larger than a message, kept until all of them are there.
	PageBlob
)

// Blob is content that is stored once, under its hash, for all worlds.
type Blob struct {
	Kind BlobKind
	Data []byte
}

// BlobID names a stored blob.
type BlobID struct {
	Hash design.Hash
	Kind BlobKind
}

func blobKey(hash design.Hash, kind BlobKind) []byte { return append(hash[:], byte(kind)) }

func (b Blob) write(tx *bolt.Tx, lastBlock uint64) error {
	bucket, key := tx.Bucket(blobsBucket), blobKey(design.HashOf(b.Data), b.Kind)
	if _, err := unseal(key, bucket.Get(key)); err == nil {
		return nil
	}
	return put(bucket, key, compress(binary.AppendUvarint(nil, lastBlock), b.Data))
}

// HasBlob reports whether a hash names a blob of that kind.
func (s *Store) HasBlob(hash design.Hash, kind BlobKind) (bool, error) {
	return s.has(blobsBucket, blobKey(hash, kind))
}

// Blob returns what is stored under a hash.
func (s *Store) Blob(hash design.Hash) ([]byte, error) {
	key, value, err := s.copyOf(blobsBucket, withPrefix(hash[:]))
	if err == nil && key == nil {
		err = ErrNoBlob
	}
	if err == nil {
		_, value = splitBlob(value)
		value, err = decompress(value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", hash, err)
	}
	return value, nil
}
