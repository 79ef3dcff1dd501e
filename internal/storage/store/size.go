package store

import (
	"bytes"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// sizeSamples is how many of a world's events SizeOf reckons from.
	sizeSamples = 32
	// outcomeBytes is about what a batch's outcome takes beside its world's name: its id, digest, receipt and checksum.
	outcomeBytes = 72
)

// SizeOf estimates how much of the file is a world's. Its designs are shared, and don't count.
//
// All worlds share the log's blocks, so an exact figure would take a read of the whole log. This reads the blocks of
// some evenly spaced events, and takes what those cost for the cost of each. The base and the snapshots are counted.
func (s *Store) SizeOf(head *stored.Head) (uint64, error) {
	kept := head.Seq - head.Base
	samples := min(kept, sizeSamples)
	var total float64
	for i := range samples {
		each, err := s.bytesOfEvent(head.World, head.Base+1+(2*i+1)*kept/(2*samples))
		if err != nil {
			return 0, err
		}
		total += each * float64(kept) / float64(samples)
	}
	err := s.view(func(tx *bolt.Tx) error {
		total += float64(len(tx.Bucket(basesBucket).Get(baseKey(head.World))))
		for _, bucket := range [][]byte{snapshotsBucket, partsBucket} {
			total += float64(bytesUnder(tx.Bucket(bucket), worldKey(head.World, nil)))
		}
		return nil
	})
	return uint64(total), err
}

// bytesOfEvent returns an event's share of its block, and of its batch's outcome.
func (s *Store) bytesOfEvent(world string, seq uint64) (float64, error) {
	positions, err := s.locate(world, seq)
	if err != nil || len(positions) == 0 {
		return 0, err
	}
	key, value, err := s.copyOf(blocksBucket, withKey(number(positions[0].block)))
	if err != nil || key == nil { // A trim may have freed it just now.
		return 0, err
	}
	b, err := decodeBlock(value)
	if err != nil {
		return 0, err
	}
	segment, data := b.segment(world, positions[0].lastSeq)
	if segment == nil {
		return 0, nil
	}
	reader := s.places.newReader()
	defer reader.release()
	frames, err := reader.framesOf(segment, data)
	if err != nil {
		return 0, err
	}
	share := float64(len(value)) * float64(len(data)) / float64(max(len(b.payload), 1))
	var facts uint64
	for _, f := range frames {
		facts += f.events()
		share += float64(outcomeBytes + len(world))
	}
	return share / float64(max(facts, 1)), nil
}

func bytesUnder(bucket *bolt.Bucket, prefix []byte) (size int) {
	cursor := bucket.Cursor()
	for key, value := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
		size += len(key) + len(value)
	}
	return size
}
