package store

import (
	"crypto/sha256"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

var basesBucket = []byte("bases")

// ErrTrimmed is wrapped by the error for history that a base has replaced.
var ErrTrimmed = errors.New("that history has been trimmed")

// baseKey begins with a byte that no other key does, so that a salvage knows it without its bucket.
func baseKey(world string) []byte { return append([]byte{0xff}, world...) }

// Base returns what stands in for the start of a world's log. The world must have one.
func (s *Store) Base(world string) (*stored.Base, error) {
	key, value, err := s.copyOf(basesBucket, withKey(baseKey(world)))
	if err == nil && key == nil {
		err = fmt.Errorf("%w: it is missing", ErrDamaged)
	}
	var base *stored.Base
	if err == nil {
		base, err = decodeBase(value)
	}
	if err != nil {
		return nil, fmt.Errorf("the base of world %s: %w", world, err)
	}
	return base, nil
}

func decodeBase(value []byte) (*stored.Base, error) {
	data, err := decompress(value)
	if err != nil {
		return nil, err
	}
	base := new(stored.Base)
	return base, base.UnmarshalVT(data)
}

// SetBase has a base replace the world's log up to its seq. One that lies beyond
// the head moves that there, and must come before any record of the run.
func (r *Run) SetBase(base *stored.Base) error {
	base.FirstBlock = 0 // It may be another file's. The commit adds this one's.
	data, err := base.MarshalVT()
	head := r.Head()
	if head.Base = base.Seq; base.Seq > head.Seq {
		head.Seq, head.Chain, head.Time = base.Seq, base.Chain, base.Time
	}
	r.newBase = compress(nil, data)
	r.size += len(r.newBase)
	return err
}

func writeBases(tx *bolt.Tx, bases map[string][]byte) error {
	for world, value := range bases {
		if err := put(tx.Bucket(basesBucket), baseKey(world), value); err != nil {
			return err
		}
	}
	return nil
}

// ChainAt returns a world's hash chain after the record that ends at seq.
func (s *Store) ChainAt(world string, seq uint64) (chain []byte, err error) {
	from := s.Head(world).GetBase()
	if from > 0 {
		base, err := s.Base(world)
		if err != nil {
			return nil, err
		}
		from, chain = base.Seq, base.Chain
	}
	for f, err := range s.frames(world, from+1, seq) {
		if err != nil {
			return nil, err
		}
		chain = link(chain, f.record)
	}
	return chain, nil
}

// link is the chain after a record.
func link(chain, record []byte) []byte {
	sum := sha256.New()
	sum.Write(chain)
	sum.Write(record)
	return sum.Sum(nil)
}
