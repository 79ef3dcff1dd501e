// Package world is a world's state: plain records that know no rule.
//
// A World has one writer, which changes it through its Edit methods. Copies
// share everything that the writer hasn't touched since.
package world

import (
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
)

// Name is text as the key of a map.
type Name string

// Compare orders names by their bytes.
func (n Name) Compare(o Name) int { return strings.Compare(string(n), string(o)) }

// Prefix is for cow.Map.
func (n Name) Prefix() uint64 { return cow.PrefixOf(string(n)) }

// World is the fold of a log up to Seq.
type World struct {
	Owner cow.Owner

	Seq, Epoch uint64
	// Time is that of the latest event, in Unix microseconds.
	Time     int64
	Rules    *settings.Rules
	Manifest *design.Manifest
	// Updates holds each update's renames, so that an old slot can catch up with them.
	Updates []Update

	Saved

	Saves
	Shards cow.Map[Name, Shard]
	// Leases holds, for each shard whose lease is running, the seq at which that began (H1).
	Leases cow.Map[Name, uint64]
	// Present has an entry for every level that a shard ever entered.
	Present cow.Map[Name, Presence]
	Inside  cow.Map[PawnID, Pawn]
	Watch   Watch
	// RealOrigin is the service's time at which real_time read 0, in Unix microseconds.
	RealOrigin int64
	// LastRollback is the seq of the latest rolled_back, or 0.
	LastRollback uint64
	// LastRestore is the latest world_restored, or zero.
	LastRestore Restore
	// Foreign is what a later version put in the snapshot that this world came from (U8).
	Foreign Foreign
}

// Restore is the seq of a world_restored, and the epoch that it began.
type Restore struct{ Seq, Epoch uint64 }

// AcceptsSession reports whether a session may be that of a shard's latest start. A later one than the world knows
// of may be, if a restore has lost it and the shard has not started since.
func (w *World) AcceptsSession(shard string, session uint64) bool {
	known := w.Shards.At(Name(shard)).Session
	return session == known || session > known && known < w.LastRestore.Seq
}

// Update is what a design_set with renames has done to names.
type Update struct {
	Renames []*events.Rename
	// KeepsNamesakes is unset for a fact of the first release, under which the record that was written last stays (U9).
	KeepsNamesakes bool
	// Grid is the manifest that a regrid led to. An older slot needs it to follow, so it is kept through trims.
	Grid design.Hash
}

// Regridded lists the maps that the update has cut anew.
func (u Update) Regridded() []string {
	var names []string
	for _, rename := range u.Renames {
		if rename.Of == events.Renamed_grid {
			names = append(names, rename.From)
		}
	}
	return names
}

// Saved is the part of a world that a slot keeps and a load replaces.
type Saved struct {
	Clocks   Clocks
	Readings Readings
	Levels   cow.Map[Name, *Level]
	Counts   Counts
	// Arrivals holds, for each map, the build with which a shard last arrived in it (L3).
	Arrivals cow.Map[Name, Build]
	// LastSave is the play time of the last stored save, or nil.
	LastSave *float64
	// Unswept holds every level in which a save may have something to time or drop.
	Unswept cow.Map[Name, struct{}]
	// pruned only spares work, so no snapshot holds it.
	pruned cow.Map[Name, Pruning]
	// GameRecords are the whole world's, in the order of their keys. The list is replaced rather than changed.
	GameRecords []*events.GameRecord

	Players cow.Map[Name, Player]
	// PlayersWritten is the seq that last changed any of them, and PlayerBytes the size of their names and records.
	PlayersWritten uint64
	PlayerBytes    int
}

// Shard is what a world remembers of a writer.
type Shard struct {
	// Epoch is the one in which it last entered a level or used control, or 0.
	Epoch uint64
	// Session is the seq of its latest start, or 0.
	Session   uint64
	Dedicated bool
	// Barred is set from when it is put out of its last level until it enters one or starts anew (V4).
	Barred bool
	// Lease is the seconds that its latest start asked for, or 0.
	Lease float64
}

// Presence says who is in a level.
type Presence struct {
	// Shards are in the level, and Ousted were put out of it (L2). Both are sorted, and replaced rather than changed.
	Shards, Ousted []string
}

// Foreign is kept only to be written back.
type Foreign struct {
	Fields []byte
	Parts  []ForeignPart
}

// ForeignPart is a snapshot part of an unknown kind.
type ForeignPart struct {
	Kind     string
	ID, Data []byte
}

// New returns a world before its first event.
func New() *World {
	return &World{Owner: cow.NewOwner(), Epoch: 1, Rules: settings.NewRules(nil)}
}

// Freeze returns a copy that never changes, for any number of readers. Only the writer may call it.
func (w *World) Freeze() *World {
	frozen := *w
	w.Owner = cow.NewOwner()
	return &frozen
}

// Thaw returns a copy of a frozen world for a new writer.
func (w *World) Thaw() *World {
	thawed := *w
	thawed.Owner = cow.NewOwner()
	return &thawed
}

// IsAway reports whether a level was entered once and has no shard now (L1).
func (w *World) IsAway(level string) bool {
	presence, entered := w.Present.Get(Name(level))
	return entered && len(presence.Shards) == 0
}

// IsOccupied reports whether a shard is in a level.
func (w *World) IsOccupied(level string) bool {
	return len(w.Present.At(Name(level)).Shards) > 0
}

// MarkUnswept asks the next save to look at a level.
func (w *World) MarkUnswept(level string) {
	cow.Set(&w.Unswept, w.Owner, Name(level), struct{}{})
}

// LevelsOf lists the levels that a shard is in.
func (w *World) LevelsOf(shard string) []string {
	var levels []string
	for level, presence := range w.Present.All() {
		if slices.Contains(presence.Shards, shard) {
			levels = append(levels, string(level))
		}
	}
	return levels
}

// OccupiedParts lists the levels of a map that a shard is in.
func (w *World) OccupiedParts(mapName string) ([]string, error) {
	var levels []string
	for level, presence := range w.Present.All() {
		if len(presence.Shards) == 0 {
			continue
		}
		if of, err := w.Manifest.MapOf(string(level)); err != nil {
			return nil, err
		} else if of == mapName {
			levels = append(levels, string(level))
		}
	}
	return levels, nil
}
