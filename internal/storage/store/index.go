package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/wire/stored"
)

// The index is written once so many blocks or segments have gathered. These
// bound the work of a start, and the memory of the positions not yet written.
const (
	maxUnindexedBlocks   = 2048
	maxUnindexedSegments = 1 << 16
)

// loadLog fills the catalog from the stored heads and the blocks after them.
func (s *Store) loadLog(tx *bolt.Tx) (err error) {
	loaded := catalog{worlds: map[string]*entry{}, owed: map[string]*entry{}, alarms: newAlarms()}
	w := &s.writer
	if w.indexed, err = getNumber(tx.Bucket(metaBucket), indexedKey); err != nil {
		return err
	}
	w.lastBlock, w.unindexed, w.segments = w.indexed, map[string]bool{}, 0
	err = tx.Bucket(headsBucket).ForEach(func(key, sealed []byte) error {
		head := new(stored.Head)
		if err := decode(key, sealed, head); err != nil {
			return err
		}
		loaded.setHead(head).indexed = head.Seq
		return nil
	})
	if err != nil {
		return err
	}
	// A damaged page can hide whole entries, which no checksum of a value would tell.
	if want := tx.Bucket(headsBucket).Sequence(); uint64(len(loaded.worlds)) < want {
		return fmt.Errorf("%w: it lists %d worlds of %d", ErrDamaged, len(loaded.worlds), want)
	}
	blocks := tx.Bucket(blocksBucket).Cursor()
	for key, sealed := blocks.Seek(number(w.indexed + 1)); key != nil; key, sealed = blocks.Next() {
		b := &block{number: w.lastBlock + 1}
		value, err := unseal(number(b.number), sealed)
		if err == nil {
			_, err = decodeDirectory(value, &b.directory)
		}
		if err != nil {
			return fmt.Errorf("block %d of the log: %w", b.number, err)
		}
		loaded.note(b)
		w.note(b)
	}
	if want := tx.Bucket(blocksBucket).Sequence(); w.lastBlock < want {
		return fmt.Errorf("%w: the log ends at block %d of %d", ErrDamaged, w.lastBlock, want)
	}
	newest, sealed := tx.Bucket(outcomesBucket).Cursor().Last()
	if newest != nil {
		if _, err := unseal(newest, sealed); err != nil {
			return fmt.Errorf("the latest batch's outcome: %w", err)
		}
	}
	w.newestKey.Store(new(string(newest)))

	c := &s.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.worlds {
		e.changed.fire()
	}
	c.owing.fire()
	c.worlds, c.owed = loaded.worlds, loaded.owed
	c.leased = loaded.leased
	c.alarms = loaded.alarms
	for world := range w.unindexed {
		if c.grew != nil { // A commit that failed may have been found.
			c.grew(world)
		}
	}
	return nil
}

// flushIndex writes what the index lacks.
func (s *Store) flushIndex() error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	if err := s.recover(); err != nil || s.writer.lastBlock == s.writer.indexed {
		return err
	}
	if err := s.update(s.writeIndex); err != nil {
		return err
	}
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	s.indexWritten()
	return nil
}

// writeIndex stores the heads and positions of all committed blocks.
func (s *Store) writeIndex(tx *bolt.Tx) error {
	heads, index := tx.Bucket(headsBucket), tx.Bucket(indexBucket)
	for _, world := range slices.Sorted(maps.Keys(s.writer.unindexed)) {
		s.catalog.mu.Lock()
		e := *s.catalog.worlds[world]
		s.catalog.mu.Unlock()
		if err := putMessage(heads, []byte(world), e.head); err != nil {
			return err
		}
		if len(e.recent) == 0 {
			continue
		}
		run := new(stored.IndexRun)
		for _, p := range e.recent {
			run.Blocks, run.LastSeqs, run.LastTimes = append(run.Blocks, p.block), append(run.LastSeqs, p.lastSeq), append(run.LastTimes, p.lastTime)
		}
		if err := putMessage(index, worldKey(world, number(e.head.Seq)), run); err != nil {
			return err
		}
	}
	s.catalog.mu.Lock()
	worlds := uint64(len(s.catalog.worlds))
	s.catalog.mu.Unlock()
	return errors.Join(heads.SetSequence(worlds), put(tx.Bucket(metaBucket), indexedKey, number(s.writer.lastBlock)))
}

func putMessage(bucket *bolt.Bucket, key []byte, m interface{ MarshalVT() ([]byte, error) }) error {
	value, err := m.MarshalVT()
	if err != nil {
		return err
	}
	return put(bucket, key, value)
}

// indexWritten needs the catalog's lock.
func (s *Store) indexWritten() {
	for world := range s.writer.unindexed {
		e := s.catalog.worlds[world]
		e.indexed, e.recent = e.head.Seq, nil
	}
	s.writer.indexed, s.writer.unindexed, s.writer.segments = s.writer.lastBlock, map[string]bool{}, 0
}

// locate returns some consecutive segments of a world, from the one that holds
// seq. It returns none if seq isn't committed.
func (s *Store) locate(world string, seq uint64) ([]position, error) {
	s.catalog.mu.Lock()
	var e entry
	if known := s.catalog.worlds[world]; known != nil {
		e = *known
	}
	s.catalog.mu.Unlock()

	positions := e.recent
	if seq <= e.indexed {
		prefix, from := worldKey(world, nil), worldKey(world, number(seq))
		key, value, err := s.copyOf(indexBucket, func(c *bolt.Cursor) ([]byte, []byte) { return c.Seek(from) })
		if err != nil {
			return nil, err
		}
		var run stored.IndexRun
		if len(key) != len(from) || string(key[:len(prefix)]) != string(prefix) || run.UnmarshalVT(value) != nil {
			return nil, fmt.Errorf("%w: the index lacks seq %d of world %s", ErrDamaged, seq, world)
		}
		positions = make([]position, len(run.Blocks))
		for i := range positions {
			positions[i] = position{run.Blocks[i], run.LastSeqs[i], run.LastTimes[i]}
		}
	}
	first, _ := slices.BinarySearchFunc(positions, seq, func(p position, seq uint64) int { return cmp.Compare(p.lastSeq, seq) })
	return positions[first:], nil
}
