package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime"

	"github.com/klauspost/compress/zstd"
	bolt "go.etcd.io/bbolt"
)

// bbolt checksums only its meta pages, so every value ends in a CRC-32C of its key and itself.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// put takes over value.
func put(bucket *bolt.Bucket, key, value []byte) error {
	return bucket.Put(key, binary.BigEndian.AppendUint32(value, checksum(key, value)))
}

// quotedKeyBytes is more than any key has, unless its length is what was damaged.
const quotedKeyBytes = 128

// unseal checks a stored value. The result lasts only as long as the transaction.
func unseal(key, sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, fmt.Errorf("%w: the value of key %x fails its checksum", ErrDamaged, key[:min(len(key), quotedKeyBytes)])
	}
	return sealed[:end], nil
}

type decoder interface{ UnmarshalVT(data []byte) error }

func decode(key, sealed []byte, into decoder) error {
	data, err := unseal(key, sealed)
	if err != nil {
		return err
	}
	return into.UnmarshalVT(data)
}

// getNumber returns 0 for a key that isn't there.
func getNumber(bucket *bolt.Bucket, key []byte) (uint64, error) {
	sealed := bucket.Get(key)
	if sealed == nil {
		return 0, nil
	}
	data, err := unseal(key, sealed)
	if err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint64(data), nil
}

// The options are valid, so neither can fail.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
		zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), 4)))
	decompressor, _ = zstd.NewReader(nil)
)

func compress(dst, data []byte) []byte { return compressor.EncodeAll(data, dst) }

func decompress(data []byte) ([]byte, error) {
	plain, err := decompressor.DecodeAll(data, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return plain, nil
}

// copyOf returns a checked value that outlasts the transaction, or nil if find finds none.
func (s *Store) copyOf(bucket []byte, find func(*bolt.Cursor) (key, sealed []byte)) (key, value []byte, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		found, sealed := find(tx.Bucket(bucket).Cursor())
		if found == nil {
			return nil
		}
		data, err := unseal(found, sealed)
		if err == nil {
			key, value = bytes.Clone(found), bytes.Clone(data)
		}
		return err
	})
	return key, value, err
}

// lookUp returns a key's sealed value, or nil if it surely has none. A search
// that a damaged key has led astray ends beside it, so a miss checks both neighbours.
func lookUp(bucket *bolt.Bucket, key []byte) ([]byte, error) {
	c := bucket.Cursor()
	after, afterValue := c.Seek(key)
	if bytes.Equal(after, key) {
		return afterValue, nil
	}
	var before, beforeValue []byte
	if after == nil {
		before, beforeValue = c.Last()
	} else if _, err := unseal(after, afterValue); err != nil {
		return nil, err
	} else {
		before, beforeValue = c.Prev()
	}
	if before != nil {
		if _, err := unseal(before, beforeValue); err != nil {
			return nil, err
		}
	}
	if bytes.Compare(before, key) >= 0 || after != nil && bytes.Compare(after, key) < 0 {
		return nil, fmt.Errorf("%w: the keys around %x are out of order", ErrDamaged, key)
	}
	return nil, nil
}

func withKey(wanted []byte) func(*bolt.Cursor) (key, sealed []byte) {
	return func(c *bolt.Cursor) ([]byte, []byte) {
		if key, sealed := c.Seek(wanted); bytes.Equal(key, wanted) {
			return key, sealed
		}
		return nil, nil
	}
}

// withPrefix finds the first key that starts with prefix.
func withPrefix(prefix []byte) func(*bolt.Cursor) (key, sealed []byte) {
	return func(c *bolt.Cursor) ([]byte, []byte) {
		if key, sealed := c.Seek(prefix); bytes.HasPrefix(key, prefix) {
			return key, sealed
		}
		return nil, nil
	}
}

// has takes a damaged value for a missing one, so that writing it again mends it.
func (s *Store) has(bucket, key []byte) (has bool, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if sealed := tx.Bucket(bucket).Get(key); sealed != nil {
			_, damage := unseal(key, sealed)
			has = damage == nil
		}
		return nil
	})
	return has, err
}
