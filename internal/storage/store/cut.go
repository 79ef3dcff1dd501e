package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/wire/stored"
)

// ErrFreeing says that a whole backup can't begin until [Store.Reclaim] has ended.
var ErrFreeing = errors.New("trimmed history is being freed")

// Cut is a backup whose contents are fixed, and which can be written any number of times. While it is open, trimmed
// history may have to stay in the file.
type Cut struct {
	dump  *dump
	begin *stored.Begin
	// Close may be called more than once.
	Close func()
}

// CutWhole fixes a backup of all that is committed now. It completes begin.
func (s *Store) CutWhole(begin *stored.Begin) (*Cut, error) {
	if !s.dumping.TryRLock() {
		return nil, ErrFreeing
	}
	d, err := s.fixDump(begin, nil)
	if err != nil {
		s.dumping.RUnlock()
		return nil, err
	}
	return &Cut{dump: d, begin: begin, Close: sync.OnceFunc(s.dumping.RUnlock)}, nil
}

// Cut fixes a backup of what has changed since the last one that was shipped. It completes begin.
// A trail has one cut open at a time. After [ErrRestoredSince] it is of no more use.
func (t *Trail) Cut(begin *stored.Begin) (*Cut, error) {
	begin.Since = t.Mark()
	d, err := t.store.fixDump(begin, t)
	if err != nil {
		t.closeCut()
		return nil, err
	}
	return &Cut{dump: d, begin: begin, Close: sync.OnceFunc(t.closeCut)}, nil
}

// Write writes the backup, unless ctx ends first.
func (c *Cut) Write(ctx context.Context, out io.Writer) error {
	c.dump.interrupted = ctx.Err
	if err := c.dump.start(out, c.begin); err != nil {
		return err
	}
	return c.dump.finish()
}

// FileBytes returns the size of the data file, which a backup of it hardly passes.
func (s *Store) FileBytes() (int64, error) {
	info, err := os.Stat(s.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// FreeingHeldFor says for how long backups have kept [Store.Reclaim] from its work.
func (s *Store) FreeingHeldFor() time.Duration {
	since := s.freeingHeldSince.Load()
	if since == nil {
		return 0
	}
	return time.Since(*since)
}

// holdFreeing notes that Reclaim had to give way.
func (s *Store) holdFreeing() { s.freeingHeldSince.CompareAndSwap(nil, new(time.Now())) }

// candidates yields the pairs of a bucket that the dump may need: all of them, unless it knows what has changed.
func (d *dump) candidates(bucket []byte) iter.Seq2[*stored.Pair, error] {
	pairs := d.walk(bucket, nil)
	switch {
	case d.changes == nil:
	case bytes.Equal(bucket, outcomesBucket):
		pairs = d.withPrefixes(bucket, d.changes.spans)
	case bytes.Equal(bucket, blobsBucket):
		pairs = d.withKeys(bucket, d.changes.blobs)
	case bytes.Equal(bucket, feedBucket):
		pairs = d.withKeys(bucket, d.changes.feeds)
	}
	return func(yield func(*stored.Pair, error) bool) {
		for pair, err := range pairs {
			// A search may pass over much, and so not meet the error of a writer that has gone.
			if err == nil && d.interrupted != nil {
				err = d.interrupted()
			}
			if !yield(pair, err) || err != nil {
				return
			}
		}
	}
}

func (s *Store) withPrefixes(bucket []byte, prefixes map[string]bool) iter.Seq2[*stored.Pair, error] {
	return func(yield func(*stored.Pair, error) bool) {
		for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
			for pair, err := range s.walk(bucket, []byte(prefix)) {
				if !yield(pair, err) || err != nil {
					return
				}
			}
		}
	}
}

// withKeys passes over a key that has no value.
func (s *Store) withKeys(bucket []byte, keys map[string]bool) iter.Seq2[*stored.Pair, error] {
	return func(yield func(*stored.Pair, error) bool) {
		for _, wanted := range slices.Sorted(maps.Keys(keys)) {
			key, value, err := s.copyOf(bucket, withKey([]byte(wanted)))
			if err == nil && key == nil {
				continue
			}
			if !yield(&stored.Pair{Key: key, Value: value}, err) || err != nil {
				return
			}
		}
	}
}
