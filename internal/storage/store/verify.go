package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// VerifyLog checks every block's checksum and every world's hash chain, in the order of the log. It names the first fault.
func (s *Store) VerifyLog(advance func(events int)) error {
	ends := map[string]*stored.Head{}
	for _, head := range s.Heads() {
		if ends[head.World] = new(stored.Head); head.Base > 0 {
			base, err := s.Base(head.World)
			if err != nil {
				return err
			}
			ends[head.World] = &stored.Head{Seq: base.Seq, Chain: base.Chain}
		}
		ends[head.World].FirstBlock = head.FirstBlock
	}
	var last uint64
	for pair, err := range s.walk(blocksBucket, nil) {
		if err == nil {
			err = s.verifyBlock(pair.Value, ends, advance)
		}
		if err != nil {
			return fmt.Errorf("%w, in the block after number %d%s", err, last, s.firstLoss(ends))
		}
		last = binary.BigEndian.Uint64(pair.Key)
	}
	for _, head := range s.Heads() {
		if end := ends[head.World]; end.Seq != head.Seq || !bytes.Equal(end.Chain, head.Chain) {
			return fmt.Errorf("%w: world %s is sound through seq %d, and should run to %d", ErrDamaged, head.World, end.Seq, head.Seq)
		}
	}
	return nil
}

// firstLoss names the world whose next segment comes first, which is in the block that failed.
func (s *Store) firstLoss(ends map[string]*stored.Head) (loss string) {
	first := ^uint64(0)
	for _, head := range s.Heads() {
		next := ends[head.World].Seq + 1
		if positions, _ := s.locate(head.World, next); len(positions) > 0 && positions[0].block < first {
			first, loss = positions[0].block, fmt.Sprintf(": world %s, at seq %d", head.World, next)
		}
	}
	return loss
}

func (s *Store) verifyBlock(value []byte, ends map[string]*stored.Head, advance func(int)) error {
	b, err := decodeBlock(value)
	if err != nil {
		return err
	}
	reader := s.places.newReader()
	defer reader.release()
	for segment, data := range b.segments() {
		world := segment.Head.GetWorld()
		if ends[world] == nil {
			return fmt.Errorf("%w: world %s has no head", ErrDamaged, world)
		}
		if segmentIsDead(segment, ends[world]) {
			continue
		}
		end := ends[world]
		frames, err := reader.framesAfter(end.Seq, end.Chain, segment, data)
		if err != nil {
			return err
		}
		if len(frames) > 0 {
			advance(int(segment.Head.Seq - end.Seq))
			ends[world] = segment.Head
		}
	}
	return nil
}

// VerifyRest checks the checksums of the designs, the outcomes, the index and the audit list, and then bbolt's own
// structure.
func (s *Store) VerifyRest() error {
	for _, bucket := range [][]byte{blobsBucket, marksBucket, outcomesBucket, indexBucket, auditBucket, metaBucket} {
		for pair, err := range s.walk(bucket, nil) {
			if err == nil && bytes.Equal(bucket, blobsBucket) {
				_, pair.Value = splitBlob(pair.Value)
				_, err = blobOf(pair)
			}
			if err != nil {
				return err
			}
		}
	}
	return s.view(func(tx *bolt.Tx) error {
		// Check reads in a goroutine of its own, where a fault on a damaged page would end the process. This meets it first.
		err := tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(_, _ []byte) error { return nil })
		})
		for fault := range tx.Check() {
			if err == nil {
				err = fmt.Errorf("%w: %w", ErrDamaged, fault)
			}
		}
		return err
	})
}

// SnapshotSeqs lists the seqs of a world's snapshots.
func (s *Store) SnapshotSeqs(world string) (seqs []uint64, err error) {
	prefix := worldKey(world, nil)
	for pair, err := range s.walk(snapshotsBucket, prefix) {
		if err != nil || len(pair.Key) != len(prefix)+8 {
			return nil, errors.Join(err, ErrDamaged)
		}
		seqs = append(seqs, binary.BigEndian.Uint64(pair.Key[len(prefix):]))
	}
	return seqs, nil
}
