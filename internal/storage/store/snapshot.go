package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// snapshotTxBytes keeps each of a snapshot's transactions short, since receipts wait behind it.
const snapshotTxBytes = 256 << 10

// SnapshotWriter stores one snapshot of one world. It may run beside commits.
type SnapshotWriter struct {
	store   *Store
	world   string
	edition Edition
	pending [][2][]byte
	size    int
}

// NewSnapshot begins a snapshot. Nothing reads it before it is finished. It fails once the world is replaced.
func (s *Store) NewSnapshot(world string) *SnapshotWriter {
	return &SnapshotWriter{store: s, world: world, edition: s.Edition(world)}
}

// Has reports whether an earlier snapshot has stored the part.
func (w *SnapshotWriter) Has(id []byte) (bool, error) {
	return w.store.has(partsBucket, worldKey(w.world, id))
}

// Put stores a part.
func (w *SnapshotWriter) Put(id, data []byte) error {
	value := compress(nil, data)
	w.pending, w.size = append(w.pending, [2][]byte{worldKey(w.world, id), value}), w.size+len(value)
	if w.size < snapshotTxBytes {
		return nil
	}
	return w.store.updateIn(w.edition, w.writeParts)
}

func (w *SnapshotWriter) writeParts(tx *bolt.Tx) error {
	for _, part := range w.pending {
		if err := put(tx.Bucket(partsBucket), part[0], part[1]); err != nil {
			return err
		}
	}
	w.pending, w.size = nil, 0
	return nil
}

// Finish stores the head of the snapshot at a committed seq.
func (w *SnapshotWriter) Finish(seq uint64, head []byte) error {
	value := compress(nil, head)
	return w.store.updateIn(w.edition, func(tx *bolt.Tx) error {
		if err := w.writeParts(tx); err != nil {
			return err
		}
		return put(tx.Bucket(snapshotsBucket), worldKey(w.world, number(seq)), value)
	})
}

// Snapshot returns the head of a world's latest snapshot at or before a seq. Its seq is 0 if there is none.
func (s *Store) Snapshot(world string, atMost uint64) (seq uint64, head []byte, err error) {
	prefix := worldKey(world, nil)
	key, value, err := s.copyOf(snapshotsBucket, func(c *bolt.Cursor) (key, sealed []byte) {
		if key, _ = c.Seek(worldKey(world, number(atMost+1))); key == nil {
			key, sealed = c.Last()
		} else {
			key, sealed = c.Prev()
		}
		if !bytes.HasPrefix(key, prefix) {
			return nil, nil
		}
		return key, sealed
	})
	if err != nil || key == nil {
		return 0, nil, err
	}
	head, err = decompress(value)
	return binary.BigEndian.Uint64(key[len(prefix):]), head, err
}

// SnapshotPart returns a part that a snapshot of the world refers to.
func (s *Store) SnapshotPart(world string, id []byte) ([]byte, error) {
	key, value, err := s.copyOf(partsBucket, withPrefix(worldKey(world, id)))
	switch {
	case err != nil:
		return nil, err
	case key == nil:
		return nil, fmt.Errorf("%w: the snapshot part %x is missing", ErrDamaged, id)
	default:
		return decompress(value)
	}
}

// DropSnapshots deletes all of a world's snapshots, since any may share a damaged part.
func (s *Store) DropSnapshots(world string) error {
	prefix := worldKey(world, nil)
	return s.update(func(tx *bolt.Tx) error {
		return errors.Join(dropPrefix(tx.Bucket(snapshotsBucket), prefix), dropPrefix(tx.Bucket(partsBucket), prefix))
	})
}
