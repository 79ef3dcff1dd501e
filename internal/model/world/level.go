package world

import (
	"cmp"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
)

// Level is how one level differs from its design.
type Level struct {
	owner cow.Owner
	// Written is the seq that last changed anything in the level.
	Written uint64
	// Changed is the seq that last changed its instances or actors, and ActorsWritten its actors.
	Changed, ActorsWritten uint64

	Tables   cow.Map[TableID, *Table]
	Actors   cow.Map[Name, *Actor]
	Areas    cow.Map[Name, *Area]
	Triggers cow.Map[Name, *Trigger]
	// Lingering holds the records that other levels' areas had until a build reset them. This level's next build goes by them.
	Lingering cow.Map[AreaID, *Area]
	// Collections are those of the map whose own level this is.
	Collections cow.Map[ParameterID, CollectionValue]
	// Clock is what its actors' playheads go by.
	Clock LevelClock
	// These two index the above.
	spawned  cow.Map[Key, string]
	attached cow.Map[Attachment, struct{}]
	// visitors counts the placed actors that have moved here from their homes.
	visitors int

	// Left is set from the end of a visit until the next build.
	Left *Leave
	// AfterLoad is set from a load until the level's next build.
	AfterLoad AfterLoad
	// LastBuild is the seq that began its latest build.
	LastBuild uint64
	// Builds are owed, oldest first. The list is replaced rather than changed.
	Builds []Build
	// Reset holds the areas that reset in the build that began at ResetIn.
	Reset   cow.Map[AreaID, struct{}]
	ResetIn uint64
	// Foreign holds the fields that a later version put in the level's snapshot (U8).
	Foreign []byte
}

// AfterLoad says what loads have done to a level while it was away. The numbers are stored.
type AfterLoad uint32

// The zero AfterLoad is no load.
const (
	LoadKeptRecords AfterLoad = iota + 1
	LoadChangedRecords
)

// Leave is the moment when a level went away.
type Leave struct {
	Clocks Clocks
	// Readings are those that the level saw while it was in play.
	Readings Readings
}

// Build is a build that the compactor has yet to decide.
type Build struct {
	// Reading is the entry or the load.
	Reading
	Kind BuildKind
	// Left holds the clocks at the end of the last visit, for a return.
	Left Clocks
	// Judged is the moment that areas go by: the build's own, or that of the arrival which it follows (A10).
	Judged Reading
	// Previous is the seq that began the level's build before this one, or 0.
	Previous uint64
	// Reopened is set if a new cycle opens the level's map, having been started in it (A13).
	Reopened bool
}

// CompareSeq orders a build by the seq that began it.
func (b Build) CompareSeq(seq uint64) int { return cmp.Compare(b.Seq, seq) }

// BuildKind says what led to a build, and so what it may reset. The numbers are stored.
type BuildKind uint32

const (
	// Resumed follows a crash, and resets nothing.
	Resumed BuildKind = iota
	// Fresh is a first visit or a load, and resets only marked areas.
	Fresh
	// Return follows the end of a visit.
	Return
	// Cycle is a new cycle.
	Cycle
)

// Area is how one area differs from the design. It is replaced rather than changed.
type Area struct {
	// Placed is set for an area placed in play. Its shapes are where they are now.
	Placed *events.Area
	// Carriage is set while the area follows its actor.
	Carriage *Carriage
	// Enabled is set if play switched the area against its own setting.
	Enabled *bool
	// Removed is true for a designed area that play removed.
	Removed bool
	// Mark is the seq that marked the area, or 0.
	Mark uint64
	// Since is the seq that last placed or switched it: it resets in no earlier build.
	Since uint64
	// Asked is the seq that last marked it, or whose build used the mark. Other
	// levels of the map reset their parts if they haven't been built since (A10).
	Asked uint64
	// Seq is the event that last wrote the record.
	Seq uint64
}

// AreaID names an area from within a level: Level is empty for one of its own.
type AreaID struct{ Level, Name string }

// Compare orders areas by level and name.
func (id AreaID) Compare(o AreaID) int {
	return cmp.Or(strings.Compare(id.Level, o.Level), strings.Compare(id.Name, o.Name))
}

// Prefix is for cow.Map.
func (id AreaID) Prefix() uint64 { return cow.PrefixOf(id.Level) }

var asDesigned Level

// Level returns a level for reading. It is never nil.
func (w *World) Level(name string) *Level {
	if level, ok := w.Levels.Get(Name(name)); ok {
		return level
	}
	return &asDesigned
}

// EditLevel returns a level for writing, until the world is next frozen.
func (w *World) EditLevel(name string) *Level {
	level := w.Level(name)
	if level.owner != w.Owner {
		copied := *level
		copied.owner, level = w.Owner, &copied
		cow.Set(&w.Levels, w.Owner, Name(name), level)
	}
	level.Written = w.Seq
	return level
}

// HasRecords reports whether anything in the level differs from its design.
func (l *Level) HasRecords() bool {
	return l.Tables.Len()+l.Actors.Len()+l.Areas.Len()+l.Triggers.Len()+l.Collections.Len() > 0
}

// Area returns a copy of an area's record, which is zero if it has none.
func (l *Level) Area(name string) Area {
	if area := l.Areas.At(Name(name)); area != nil {
		return *area
	}
	return Area{}
}

// SetArea replaces an area's record. One that holds only its Seq goes.
func (w *World) SetArea(levelName, name string, area Area) {
	level := w.EditLevel(levelName)
	w.unindex(level, Attachment{level.Area(name).Placed.GetActor(), CarriedArea, name})
	if area == (Area{Seq: area.Seq}) {
		cow.Delete(&level.Areas, w.Owner, Name(name))
		return
	}
	w.index(level, Attachment{area.Placed.GetActor(), CarriedArea, name})
	cow.Set(&level.Areas, w.Owner, Name(name), &area)
}
