package store

import (
	"sync"
	"sync/atomic"
)

// writerState is what one commit leaves for the next. All of it can be read from the file again.
type writerState struct {
	// newestKey is the greatest key of an outcome. Most new ones are greater, and need no look-up.
	newestKey atomic.Pointer[string]
	// suspect is set from a failed transaction until the file has been read again.
	suspect atomic.Bool

	// mu is held through each commit of runs, and guards the fields below. It comes before Store.mu and catalog.mu.
	mu sync.Mutex
	// version is the file's format.
	version uint64
	// lastBlock is the end of the log, and indexed is the last block that the heads and the index on disk cover.
	lastBlock, indexed uint64
	// unindexed holds the worlds, and segments counts the segments, of the blocks after indexed.
	unindexed map[string]bool
	segments  int
	// maxBlocks is how many blocks may follow indexed.
	maxBlocks uint64
	// payloads is the buffer in which each commit lays out its blocks.
	payloads []byte
}

// note takes a block as the new end of the log.
func (w *writerState) note(b *block) {
	w.lastBlock = b.number
	w.segments += len(b.directory.Segments)
	for _, segment := range b.directory.Segments {
		w.unindexed[segment.Head.World] = true
	}
}

// indexIsDue reports whether the index lags as far as it may. A start has to read all that it lacks.
func (w *writerState) indexIsDue() bool {
	return w.lastBlock-w.indexed >= w.maxBlocks || w.segments >= maxUnindexedSegments
}

// HasEarlierFormat reports whether an earlier release could still open the file. That ends with its next event.
func (s *Store) HasEarlierFormat() bool {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	return s.writer.version < Version
}

// payloadRoom returns an empty slice with room for the blocks of a usual commit. The next commit overwrites it.
func (w *writerState) payloadRoom() []byte {
	if w.payloads == nil {
		w.payloads = make([]byte, 0, 64*blockBytes)
	}
	return w.payloads
}

// Recover reads the file again if a transaction has failed, since a commit that
// failed may be there all the same. It must succeed before a run is opened.
func (s *Store) Recover() error {
	// Every turn comes here, and must not wait for the commit that holds the lock.
	if !s.writer.suspect.Load() {
		return nil
	}
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	return s.recover()
}

// recover is Recover for a caller that holds the writer's lock.
func (s *Store) recover() error {
	if !s.writer.suspect.Load() {
		return nil
	}
	return s.reopen()
}
