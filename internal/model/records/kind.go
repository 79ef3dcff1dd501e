// Package records gives each kind of record in a world one home.
//
// The package world holds the records as plain data, and the projection's rules
// write them. Everything else that befalls a record is here, as a method of its kind:
//
//   - fork: a new world begins as a copy, in which nothing has a past.
//   - write and read: a snapshot stores it.
//   - rename: an update gives its level or its actor another name.
//   - reset: a new cycle, or a new epoch, may end it.
//   - show: the state verb lists it.
//   - restore: a repair gives it an earlier value.
//
// The functions that do these things to a whole world only go through the lists
// below. A new kind joins a list, and the compiler then asks for each method. A
// test fails on a field of a level or a world that no kind owns.
package records

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// kind is what every kind of record has.
type kind interface {
	// owns names the kind's fields of a world.Level or, for a worldKind, of a world.World.
	owns() []string
	// restorers returns how a repair treats the kind's records, or nil if it leaves them alone.
	restorers() map[undo.Kind]restorer
}

// levelKind is a kind of record that belongs to a level. A slot keeps them all.
type levelKind interface {
	kind
	fork(f *forking, name string, from *world.Level)
	write(to Sink, name string, from *world.Level, into *stored.Level) error
	read(r *Reader, from *stored.Level) error
	rename(m move) error
	// reset decides which of the level's records go when it starts as designed.
	reset(r *Restart) error
	show(p *page, level *world.Level) error
}

// worldKind is a kind of record that belongs to a whole world.
type worldKind interface {
	kind
	fork(to, from *world.World)
	write(from *world.World, into *stored.Snapshot)
	read(r *Reader, from *stored.Snapshot) error
	rename(w *world.World, r renames)
	// reset drops what doesn't outlast the end of an epoch.
	reset(w *world.World, end EpochEnd)
	// show adds to the first page of a state.
	show(w *world.World, into *events.State)
}

// levelKinds are in the order of a state's entries. Instances are also renamed
// first, while the records of spawned actors are still in their places, and a
// level's clock arrives under its new name before the actors that go by it.
var levelKinds = []levelKind{instances{}, levelClocks{}, actors{}, collections{}, areas{}, triggers{}, visits{}}

var (
	// savedKinds are those of a world that a slot keeps, and so a load replaces.
	savedKinds = []worldKind{clocks{}, arrivals{}, gameRecords{}, players{}}
	// liveKinds stay as they are through a load.
	liveKinds = []worldKind{setup{}, shards{}, saves{}, watch{}, realClock{}}

	worldKinds = slices.Concat(savedKinds, liveKinds)
)

// A kind embeds these to say that something doesn't concern it.
type (
	notRestored struct{}
	notRenamed  struct{}
	notReset    struct{}
	notShown    struct{}
)

func (notRestored) restorers() map[undo.Kind]restorer { return nil }
func (notRenamed) rename(*world.World, renames)       {}
func (notReset) reset(*world.World, EpochEnd)         {}
func (notShown) show(*world.World, *events.State)     {}
