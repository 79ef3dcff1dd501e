package world

import "github.com/coppice/coppice/internal/model/design"

// Source reaches what lies outside a world's present state.
type Source interface {
	Designs() *design.Library
	// StateAt returns this world, frozen, as it was at a committed seq.
	StateAt(seq uint64) (*World, error)
	// Staged returns the state that a fork begins with, for the caller to change.
	Staged(hash design.Hash) (*World, error)
}

// TimedSource is a [Source] that also has the time by which real_time is read for one write (X2).
// With any other, that is the time at which the write was ordered.
type TimedSource struct {
	Source
	// ServiceTime is in Unix microseconds.
	ServiceTime int64
}
