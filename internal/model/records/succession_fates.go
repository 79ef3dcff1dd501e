package records

import (
	"iter"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// Fates holds what an update did to those records whose way its renames and designs don't tell.
type Fates map[grid.Thing]fate

// fate is what becomes of an actor, an area or a trigger.
type fate struct {
	// to is empty for one that is known to go as the design's would.
	to grid.Thing
	// isBrought is set if play had brought it into its level, and isGone if play had also ended it.
	isBrought, isGone bool
	// home is a visitor's.
	home string
}

// likeness is what an update leaves alone of a record, unless it detaches that and so writes its seq.
type likeness struct {
	of        events.Renamed_Value
	seq       uint64
	isBrought bool
	at        geom.Vec
}

// recorded is a thing with a record.
type recorded struct {
	grid.Thing
	likeness
	home string
}

// FatesIn compares the states on each side of an update.
func FatesIn(update world.Update, before, after *world.World) Fates {
	r := index(update)
	alike := map[likeness][]grid.Thing{}
	for thing := range recordedIn(after) {
		alike[thing.likeness] = append(alike[thing.likeness], thing.Thing)
	}
	fates := Fates{}
	for name, level := range before.Levels.All() {
		for id := range level.Tables.All() {
			fates[actorThing(string(name), id.Actor)] = fate{}
		}
	}
	for thing := range recordedIn(before) {
		detached := thing.likeness
		detached.seq = after.Seq
		to := r.likeliest(thing, alike[thing.likeness])
		if to.Name == "" && thing.isBrought {
			to = r.likeliest(thing, alike[detached])
		}
		if r.concern(thing.Thing) || thing.home != "" || to.Name != Unnumbered(to.Name) {
			fates[thing.Thing] = fate{to: to, isBrought: thing.isBrought, home: thing.home}
		}
	}
	return fates
}

// likeliest picks a thing's successor from those that look alike, as the records of a fork do.
func (r renames) likeliest(thing recorded, alike []grid.Thing) grid.Thing {
	renamed := r.thing(thing.Thing)
	var best grid.Thing
	for _, other := range alike {
		stem := Unnumbered(other.Name)
		isNamed := other.Name == thing.Name || stem == thing.Name || stem == renamed.Name
		if len(alike) == 1 || isNamed && (best.Name == "" || other.Level == renamed.Level) {
			best = other
		}
	}
	return best
}

// recordedIn yields a world's actors, areas and triggers that have records. An absence is none of its own.
func recordedIn(w *world.World) iter.Seq[recorded] {
	return func(yield func(recorded) bool) {
		for name, level := range w.Levels.All() {
			for _, thing := range recordedInLevel(string(name), level) {
				if !yield(thing) {
					return
				}
			}
		}
	}
}

func recordedInLevel(name string, level *world.Level) []recorded {
	var list []recorded
	add := func(thing world.Name, like likeness, at *geom.Vec, home string) {
		if at != nil {
			like.at = *at
		}
		list = append(list, recorded{grid.Thing{Of: like.of, Level: name, Name: string(thing)}, like, home})
	}
	for actor, record := range level.Actors.All() {
		like := likeness{of: events.Renamed_actor, seq: record.Seq, isBrought: record.IsUndesigned()}
		switch {
		case record.IsAbsence():
		case record.State.Spawned:
			add(actor, like, grid.PlaceOf(record.State.At), "")
		default:
			add(actor, like, nil, record.State.Home)
		}
	}
	for area, record := range level.Areas.All() {
		like := likeness{of: events.Renamed_area, seq: record.Seq, isBrought: record.Placed != nil}
		add(area, like, grid.MiddleOf(record.Placed), "")
	}
	for trigger, record := range level.Triggers.All() {
		like := likeness{of: events.Renamed_trigger, seq: record.Seq, isBrought: record.Placed != nil}
		add(trigger, like, grid.MiddleOf(record.Placed), "")
	}
	return list
}

// NumberedIn returns the names of which a namesake has a number in a world, without that number.
func NumberedIn(w *world.World) map[string]bool {
	stems := map[string]bool{}
	note := func(name world.Name) {
		if stem := Unnumbered(string(name)); stem != string(name) {
			stems[stem] = true
		}
	}
	for _, level := range w.Levels.All() {
		for name := range level.Actors.All() {
			note(name)
		}
		for name := range level.Areas.All() {
			note(name)
		}
		for name := range level.Triggers.All() {
			note(name)
		}
	}
	return stems
}
