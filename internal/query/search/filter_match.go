package search

import (
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Matches reports whether the filter picks a fact, or any entry of it.
func (m *Matcher) Matches(seq uint64, record *stored.Record, fact *events.Event) bool {
	if !m.picksEvent(record, fact) {
		return false
	}
	aboutThings := m.only.aboutThings() || m.except.aboutThings()
	if !aboutThings && m.isAsLogged(seq) {
		return m.picksLoggedLevel(fact)
	}
	for t := range kinds.Touches(fact) {
		if m.Picks(seq, fact, t) {
			return true
		}
	}
	return !aboutThings && kinds.Count(fact) == 0 && m.Picks(seq, fact, kinds.Touch{})
}

// allows applies one trait's two lists.
func allows(only, except []string, value string) bool {
	return (len(only) == 0 || isAmong(only, value)) && !isAmong(except, value)
}

func (m *Matcher) picksEvent(record *stored.Record, fact *events.Event) bool {
	only, except := &m.only, &m.except
	return (len(only.Players) == 0 && !only.NoPlayer || only.hasPlayer(fact)) && !except.hasPlayer(fact) &&
		allows(only.Shards, except.Shards, record.Shard) &&
		(len(only.batches) == 0 || only.hasBatch(record)) && !except.hasBatch(record) &&
		(len(only.Types)+len(except.Types) == 0 || allows(only.Types, except.Types, fact.Type()))
}

func (s *selection) hasPlayer(fact *events.Event) bool {
	return s.NoPlayer && fact.Player == "" || slices.Contains(s.Players, fact.Player)
}

func (s *selection) hasBatch(record *stored.Record) bool {
	return slices.ContainsFunc(s.batches, func(id ulid.ULID) bool { return string(id[:]) == string(record.BatchId) })
}

// isAsLogged reports whether nothing that the filter could tell has become of the things that a seq names.
func (m *Matcher) isAsLogged(seq uint64) bool {
	return m.past == nil || seq > m.past.lastUpdate() && len(m.past.routes.arriving) == 0
}

// passesLevels is true for an event that a read gives whatever its levels. Players' records never ride along (W4).
func (m *Matcher) passesLevels(fact *events.Event) bool {
	return len(m.only.Levels)+len(m.except.Levels) == 0 ||
		m.WithWorldEvents && !fact.ConcernsOneLevel() && fact.GetPlayerChanged() == nil
}

// picksLoggedLevel has a move count in the level that it leads to as well.
func (m *Matcher) picksLoggedLevel(fact *events.Event) bool {
	only, except := m.only.Levels, m.except.Levels
	to := kinds.ToLevel(fact)
	return m.passesLevels(fact) || allows(only, except, fact.Level) || to != "" && allows(only, except, to)
}

// Picks reports whether the filter picks one of the things that a matching fact concerns.
func (m *Matcher) Picks(seq uint64, fact *events.Event, t kinds.Touch) bool {
	only, except := &m.only, &m.except
	if len(only.bounds)+len(except.bounds) > 0 {
		t.At = placeOf(fact, t)
	}
	if !m.isAsLogged(seq) {
		return m.picksAsToday(seq, fact, t) && m.classes.picks(seq, fact.Level, t)
	}
	return m.picksLoggedLevel(fact) &&
		allows(only.Meshes, except.Meshes, t.Mesh) &&
		allows(only.Actors, except.Actors, t.Actor) &&
		allows(only.Components, except.Components, t.Component) &&
		(len(only.shapes) == 0 || reaches(only.shapes, t)) && !reaches(except.shapes, t) &&
		(len(only.areas) == 0 || only.inArea(fact.Level, t)) && !except.inArea(fact.Level, t) &&
		m.classes.picks(seq, fact.Level, t)
}

// placeOf has an area or a trigger that is placed count by the middle of its shapes.
func placeOf(fact *events.Event, t kinds.Touch) []float64 {
	var middle *geom.Vec
	switch body := fact.Body.(type) {
	case *events.Event_AreaPlaced:
		middle = grid.MiddleOf(body.AreaPlaced)
	case *events.Event_TriggerPlaced:
		middle = grid.MiddleOf(body.TriggerPlaced)
	}
	if middle == nil {
		return t.At
	}
	return middle.Slice()
}

func (s *selection) inArea(level string, t kinds.Touch) bool {
	return slices.ContainsFunc(s.areas, func(a namedArea) bool { return a.levels[level] && reaches(a.region, t) })
}

func reaches(region design.Region, t kinds.Touch) bool {
	return len(t.At) == 3 && region.Contains(geom.At(t.At)) || len(t.To) == 3 && region.Contains(geom.At(t.To))
}

// isNear reports whether a touch is within a margin of the selection's places, at any height.
func (s *selection) isNear(t kinds.Touch, margin float64) bool {
	return slices.ContainsFunc(s.bounds, func(b geom.Bounds) bool {
		within := func(at []float64) bool {
			return len(at) == 3 && b.Min[0]-margin <= at[0] && at[0] <= b.Max[0]+margin &&
				b.Min[1]-margin <= at[1] && at[1] <= b.Max[1]+margin
		}
		return within(t.At) || within(t.To)
	})
}

// Covers reports whether a place is among those that the filter is narrowed to, in any level.
func (m *Matcher) Covers(at []float64) bool {
	only, t := &m.only, kinds.Touch{At: at}
	isInArea := func(a namedArea) bool { return reaches(a.region, t) }
	return (len(only.shapes) == 0 || reaches(only.shapes, t)) && (len(only.areas) == 0 || slices.ContainsFunc(only.areas, isInArea))
}
