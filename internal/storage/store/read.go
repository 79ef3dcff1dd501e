package store

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Records yields a world's records from the one that holds seq from, through
// the one that holds seq through or the last. It holds no transaction while the
// caller works, and stops at the first error.
func (s *Store) Records(world string, from, through uint64) iter.Seq2[*stored.Record, error] {
	return s.records(world, from, through, func(f frame, take func(*stored.Record, error) bool) bool {
		return take(f.decode())
	})
}

// Scan is [Store.Records] for a fold or a count, and takes half the time to decode.
// Each record's facts are in a [codec.Arena], and good only until the next record.
func (s *Store) Scan(world string, from, through uint64) iter.Seq2[*stored.Record, error] {
	return s.records(world, from, through, func(f frame, take func(*stored.Record, error) bool) bool {
		arena := codec.NewRecordArena()
		defer arena.Release()
		return take(f.decodeIn(arena))
	})
}

// lender decodes a frame for take, and returns what that returns.
type lender func(f frame, take func(*stored.Record, error) bool) bool

func (s *Store) records(world string, from, through uint64, lend lender) iter.Seq2[*stored.Record, error] {
	return func(yield func(*stored.Record, error) bool) {
		take := func(record *stored.Record, err error) (goOn bool) {
			if err != nil {
				yield(nil, fmt.Errorf("reading world %s: %w", world, err))
				return false
			}
			return yield(record, nil)
		}
		for f, err := range s.frames(world, max(from, 1), through) {
			if err != nil {
				take(nil, err)
				return
			}
			if !lend(f, take) {
				return
			}
		}
	}
}

// frames yields records that are still encoded. Each lasts until the next.
func (s *Store) frames(world string, next, through uint64) iter.Seq2[frame, error] {
	return func(yield func(frame, error) bool) {
		edition := s.Edition(world)
		reader := s.places.newReader()
		defer reader.release()
		var positions []position
		for ; next <= through; positions = positions[1:] {
			var err error
			if next <= s.Head(world).GetBase() {
				err = fmt.Errorf("seq %d: %w", next, ErrTrimmed)
			} else if len(positions) == 0 {
				if positions, err = s.locate(world, next); err == nil && len(positions) == 0 {
					if err := edition.Check(); err != nil {
						yield(frame{}, err)
					}
					return
				}
			}
			var frames []frame
			if err == nil {
				frames, err = s.framesAt(reader, world, positions[0], next)
			}
			if err != nil && next <= s.Head(world).GetBase() { // Its block may have been freed just now.
				err = fmt.Errorf("seq %d: %w", next, ErrTrimmed)
			}
			if err := cmp.Or(edition.Check(), err); err != nil {
				yield(frame{}, err)
				return
			}
			for _, f := range frames {
				if f.firstSeq > through || !yield(f, nil) {
					return
				}
			}
			next = positions[0].lastSeq + 1
		}
	}
}

// framesAt returns a segment's frames from the one that holds seq, and checks that they leave no gap.
func (s *Store) framesAt(reader frameReader, world string, p position, seq uint64) ([]frame, error) {
	b, err := s.block(p.block)
	if err != nil {
		return nil, err
	}
	var all []frame
	if segment, data := b.segment(world, p.lastSeq); segment != nil {
		if all, err = reader.framesOf(segment, data); err != nil {
			return nil, fmt.Errorf("block %d of the log: %w", p.block, err)
		}
	}
	frames := all[:0]
	for _, f := range all {
		if f.firstSeq <= seq && seq <= f.lastSeq {
			frames = append(frames, f)
			seq = f.lastSeq + 1
		}
	}
	if seq != p.lastSeq+1 {
		return nil, fmt.Errorf("%w: block %d lacks seq %d", ErrDamaged, p.block, seq)
	}
	return frames, nil
}

// TimeAt returns the time of a committed event, in Unix microseconds, or 0 if the world has no such seq.
func (s *Store) TimeAt(world string, seq uint64) (int64, error) {
	for record, err := range s.Records(world, seq, seq) {
		return record.GetTime(), err
	}
	return 0, nil
}

// SeqAt returns the last seq that a world had at a time, in Unix microseconds, or 0 if it had none or that history is trimmed.
func (s *Store) SeqAt(world string, time int64) (uint64, error) {
	// Times never run back, so the answer is found by halving: low is at or before the time, and high is the last that may be.
	head := s.Head(world)
	if time < head.GetHorizon() {
		return 0, nil
	}
	low, high := head.GetBase(), head.GetSeq()
	for low < high {
		middle := low + (high-low+1)/2
		for record, err := range s.Records(world, middle, middle) {
			switch {
			case err != nil:
				return 0, err
			case record.Time <= time:
				low = record.Seq + uint64(len(record.Events)) - 1
			default:
				high = record.Seq - 1
			}
		}
	}
	return low, nil
}
