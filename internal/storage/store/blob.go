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

func (id BlobID) key() []byte { return append(id.Hash[:], byte(id.Kind)) }

func blobIDOf(key []byte) BlobID {
	last := len(key) - 1
	return BlobID{Hash: design.HashFrom(key[:last]), Kind: BlobKind(key[last])}
}

// write stores a blob, or calls off the freeing of one that is there.
func (b Blob) write(tx *bolt.Tx, lastBlock uint64) error {
	key := BlobID{Hash: design.HashOf(b.Data), Kind: b.Kind}.key()
	marks, err := marksToWrite(tx)
	if err != nil {
		return err
	}
	if mark, damage := markOf(tx, key); mark.IsUnused() || damage != nil {
		if err := marks.Delete(key); err != nil {
			return err
		}
	}
	blobs := tx.Bucket(blobsBucket)
	if _, err := unseal(key, blobs.Get(key)); err == nil {
		return nil
	}
	return put(blobs, key, compress(binary.AppendUvarint(nil, lastBlock), b.Data))
}

func deleteBlob(tx *bolt.Tx, key []byte) error {
	marks, err := marksToWrite(tx)
	if err != nil {
		return err
	}
	return errors.Join(marks.Delete(key), tx.Bucket(blobsBucket).Delete(key))
}

// HasBlob reports whether a write can rely on a blob. One that waits to be freed must be staged again first, and so
// must one that is damaged.
func (s *Store) HasBlob(hash design.Hash, kind BlobKind) (has bool, err error) {
	key := BlobID{Hash: hash, Kind: kind}.key()
	err = s.view(func(tx *bolt.Tx) error {
		_, missing := unseal(key, tx.Bucket(blobsBucket).Get(key))
		mark, damage := markOf(tx, key)
		has = missing == nil && damage == nil && !mark.IsUnused()
		return nil
	})
	return has, err
}

// Blob returns what is stored under a hash.
func (s *Store) Blob(hash design.Hash) ([]byte, error) { return s.BlobOf(BlobID{Hash: hash}) }

// BlobOf returns a blob of one kind, or of any if that is 0.
func (s *Store) BlobOf(id BlobID) ([]byte, error) {
	prefix := id.Hash[:]
	if id.Kind != 0 {
		prefix = id.key()
	}
	key, value, err := s.copyOf(blobsBucket, withPrefix(prefix))
	if err == nil && key == nil {
		err = ErrNoBlob
	}
	if err == nil {
		_, value = splitBlob(value)
		value, err = decompress(value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id.Hash, err)
	}
	return value, nil
}

// ReliableBlob is [Store.Blob], to which one that waits to be freed is missing.
func (s *Store) ReliableBlob(hash design.Hash) ([]byte, error) {
	for _, kind := range []BlobKind{DesignBlob, ManifestBlob, StateBlob} {
		mark, isStored, err := s.MarkOf(BlobID{Hash: hash, Kind: kind})
		if err != nil {
			return nil, err
		}
		if isStored && !mark.IsUnused() {
			return s.Blob(hash)
		}
	}
	return nil, fmt.Errorf("%s: %w", hash, ErrNoBlob)
}
