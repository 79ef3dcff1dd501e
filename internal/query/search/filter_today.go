package search

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// followed is one thing of an event, with the addresses that it has today.
type followed struct {
	*Past
	seq    uint64
	touch  kinds.Touch
	logged records.Address
	today  []records.Address
}

func (m *Matcher) picksAsToday(seq uint64, fact *events.Event, t kinds.Touch) bool {
	only, except := &m.only, &m.except
	if len(only.bounds) > 0 && !only.isNear(t, m.margin) {
		return false
	}
	f := followed{Past: m.past, seq: seq, touch: t, logged: addressOf(fact.Level, t)}
	f.today = f.addresses(f.logged, seq, len(only.bounds) > 0 || except.isNear(t, m.margin))
	if written, stands := m.recordOf(f); stands {
		f.today = append(f.today, written)
	}
	allowed := func(of events.Renamed_Value, only, except []string) bool {
		return (len(only) == 0 || f.isCalled(of, only)) && !f.isCalled(of, except)
	}
	return allowed(events.Renamed_mesh, only.Meshes, except.Meshes) &&
		allowed(events.Renamed_actor, only.Actors, except.Actors) &&
		allowed(events.Renamed_component, only.Components, except.Components) &&
		(len(only.shapes) == 0 || f.reaches(only.shapes)) && !f.reaches(except.shapes) &&
		(len(only.areas) == 0 || f.inArea(only.areas)) && !f.inArea(except.areas) &&
		(m.passesLevels(fact) || m.picksLevelToday(fact, f))
}

// maxAnchored bounds the pairs of a level and an actor whose records one filter looks through.
const maxAnchored = 16

// recordOf returns the address of the record that an event has written, if that stands with an actor and in a level
// that the filter names. It is the truth where following has guessed wrong, as between two instances in one place.
func (m *Matcher) recordOf(f followed) (records.Address, bool) {
	if len(m.only.Levels)*len(m.only.Actors) > maxAnchored {
		return records.Address{}, false
	}
	for _, level := range m.only.Levels {
		for _, actor := range m.only.Actors {
			if a, stands := f.recordWith(actorIn(level, actor), m.margin); stands {
				return a, true
			}
		}
	}
	return records.Address{}, false
}

func (f followed) recordWith(actor grid.Thing, margin float64) (records.Address, bool) {
	a := f.today[0].Within(actor)
	level := f.w.Level(actor.Level)
	if record := level.Actor(actor.Name); record != nil && record.Seq == f.seq && !record.IsAbsence() {
		return a, true
	}
	if a.Component == "" || a.At == nil {
		return a, false
	}
	at := *a.At
	if len(f.touch.To) == 3 && a.Added {
		at = geom.At(f.touch.To)
	}
	around := geom.Around(at, geom.Vec{margin, margin, 2 * events.MaxCoordinate})
	for _, id := range level.TableIDs(actor.Name, "") {
		for _, list := range world.Lists {
			for key, record := range world.Within(level.Tables.At(id).Records(list), around) {
				if record.Seq == f.seq {
					a.Component = id.Component
					a.Mesh = id.Mesh
					a.At = &key.At
					return a, true
				}
			}
		}
	}
	return a, false
}

// picksLevelToday goes by where an event happened. If the filter names its actor, the levels of that count too.
func (m *Matcher) picksLevelToday(fact *events.Event, f followed) bool {
	only, except := m.only.Levels, m.except.Levels
	isWanted := len(only) == 0 || len(m.only.Actors) > 0 && slices.ContainsFunc(only, f.hasBeenIn)
	allowed := func(end followed) bool {
		return (isWanted || end.isCalled(events.Renamed_level, only)) && !end.isCalled(events.Renamed_level, except)
	}
	f.today = f.today[:1]
	if tool, isTool := toolOf(fact); isTool && f.logged.Name == "" {
		f.today = []records.Address{f.follow(tool, f.seq, way{})}
	}
	move := fact.GetActorMoved()
	if allowed(f) || move == nil {
		return allowed(f)
	}
	f.logged = arrivalOf(move)
	f.today = []records.Address{f.follow(f.logged, f.seq, way{})}
	return allowed(f)
}

func (f followed) hasBeenIn(level string) bool {
	return slices.ContainsFunc(f.today, func(a records.Address) bool { return f.isIn(a, level) })
}

// isCalled reports whether a list has one of the thing's names of today, or a logged one that nothing else has got.
func (f followed) isCalled(of events.Renamed_Value, names []string) bool {
	logged := nameIn(f.logged, of)
	// The index couldn't find an event by a mesh that only a later design has given its component.
	if len(names) == 0 || logged == "" {
		return false
	}
	if slices.ContainsFunc(f.today, func(a records.Address) bool { return isAmong(names, nameIn(a, of)) }) {
		return true
	}
	return isAmong(names, logged) && !f.isAnothers(of, logged, f.seq, f.today[0])
}

func nameIn(a records.Address, of events.Renamed_Value) string {
	switch of {
	case events.Renamed_level:
		return a.Level
	case events.Renamed_component:
		return a.Component
	case events.Renamed_mesh:
		return a.Mesh
	default:
		return a.Name
	}
}

// reaches takes the place where the event happened, and the one that an update has nudged its instance to.
func (f followed) reaches(region design.Region) bool {
	isInside := func(a records.Address) bool { return a.At != nil && region.Contains(*a.At) }
	return reaches(region, f.touch) || slices.ContainsFunc(f.today, isInside)
}

func (f followed) inArea(areas []namedArea) bool {
	return slices.ContainsFunc(areas, func(a namedArea) bool {
		return (a.levels[f.today[0].Level] || a.levels[f.today[0].Adrift]) && f.reaches(a.region)
	})
}

// toolOf returns the address of the area or the trigger that an event acts on, if it does on one.
func toolOf(fact *events.Event) (records.Address, bool) {
	area, trigger := kinds.Tool(fact)
	a := records.Address{At: grid.PlaceOf(placeOf(fact, kinds.Touch{}))}
	a.Thing = grid.Thing{Of: events.Renamed_area, Level: fact.Level, Name: area}
	if trigger != "" {
		a.Of = events.Renamed_trigger
		a.Name = trigger
	}
	return a, a.Name != ""
}
