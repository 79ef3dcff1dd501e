// Package search finds events in a world's history: the filter language, and
// the index that lets a search skip the stretches that can't match.
package search

import (
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Matcher applies a filter's selections. Its times are for the caller, to turn into seqs.
type Matcher struct {
	only, except selection
	// classes is nil if the filter lists none.
	classes *classes
}

type selection struct {
	*events.Selection
	batches []ulid.ULID
	shapes  design.Region
	areas   []namedArea
}

type namedArea struct {
	// levels are those of the area's map.
	levels map[string]bool
	region design.Region
}

// Compile checks a filter, and looks up the areas that it names in a world.
func Compile(filter *events.Filter, w *world.World) (*Matcher, error) {
	if err := filter.Check(); err != nil {
		return nil, err
	}
	only, err := compile(filter.GetOnly(), filter.GetOnly().GetLevels(), w)
	if err != nil {
		return nil, err
	}
	except, err := compile(filter.GetExcept(), filter.GetOnly().GetLevels(), w)
	m := &Matcher{only: only, except: except}
	if len(only.Classes)+len(except.Classes) > 0 {
		m.classes = &classes{w: w, only: only.Classes, except: except.Classes, bearers: map[string][]bearer{}}
	}
	return m, err
}

func compile(given *events.Selection, levels []string, w *world.World) (selection, error) {
	if given == nil {
		given = new(events.Selection)
	}
	s := selection{Selection: given, shapes: design.RegionOf(given.Shapes)}
	for _, id := range given.BatchIds {
		s.batches = append(s.batches, ulid.MustParseStrict(id))
	}
	for _, name := range given.Areas {
		found, err := findAreas(w, name, levels)
		if err != nil {
			return s, err
		}
		if len(found) == 0 {
			return s, events.Errorf(events.NotFound, "filter: there is no area %q now; check its name, or give its shape", name)
		}
		s.areas = append(s.areas, found...)
	}
	return s, nil
}

func findAreas(w *world.World, name string, within []string) ([]namedArea, error) {
	all := slices.Concat(w.Manifest.Levels(), within)
	for level := range w.Levels.All() {
		all = append(all, string(level))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	maps, wanted := map[string]map[string]bool{}, map[string]bool{}
	for _, level := range all {
		mapName, err := w.Manifest.MapOf(level)
		if err != nil {
			return nil, err
		}
		if maps[mapName] == nil {
			maps[mapName] = map[string]bool{}
		}
		maps[mapName][level] = true
		wanted[mapName] = wanted[mapName] || len(within) == 0 || slices.Contains(within, level)
	}
	var found []namedArea
	for _, level := range all {
		mapName, _ := w.Manifest.MapOf(level) // Its design was loaded above.
		area, err := w.FindArea(level, name)
		if err != nil {
			return nil, err
		}
		if area.Described != nil && wanted[mapName] {
			found = append(found, namedArea{maps[mapName], design.RegionOf(area.Described.Shapes)})
		}
	}
	return found, nil
}

// Matches reports whether the filter picks a fact, or any entry of it.
func (m *Matcher) Matches(seq uint64, record *stored.Record, fact *events.Event) bool {
	if !m.picksEvent(record, fact) {
		return false
	}
	if !m.only.aboutThings() && !m.except.aboutThings() {
		return true
	}
	for t := range kinds.Touches(fact) {
		if m.Picks(seq, fact, t) {
			return true
		}
	}
	return false
}

// allows applies one trait's two lists.
func allows(only, except []string, value string) bool {
	return (len(only) == 0 || slices.Contains(only, value)) && !slices.Contains(except, value)
}

func (m *Matcher) picksEvent(record *stored.Record, fact *events.Event) bool {
	only, except := &m.only, &m.except
	return allows(only.Players, except.Players, fact.Player) &&
		allows(only.Shards, except.Shards, record.Shard) &&
		m.picksLevel(fact) &&
		(len(only.batches) == 0 || only.hasBatch(record)) && !except.hasBatch(record) &&
		(len(only.Types)+len(except.Types) == 0 || allows(only.Types, except.Types, fact.Type()))
}

// picksLevel has a move count in the level that it leads to as well.
func (m *Matcher) picksLevel(fact *events.Event) bool {
	to := kinds.ToLevel(fact)
	return allows(m.only.Levels, m.except.Levels, fact.Level) || to != "" && allows(m.only.Levels, m.except.Levels, to)
}

// Picks reports whether the filter picks one of the things that a matching fact concerns.
func (m *Matcher) Picks(seq uint64, fact *events.Event, t kinds.Touch) bool {
	only, except := &m.only, &m.except
	return allows(only.Meshes, except.Meshes, t.Mesh) &&
		allows(only.Actors, except.Actors, t.Actor) &&
		allows(only.Components, except.Components, t.Component) &&
		(len(only.shapes) == 0 || reaches(only.shapes, t)) && !reaches(except.shapes, t) &&
		(len(only.areas) == 0 || only.inArea(fact.Level, t)) && !except.inArea(fact.Level, t) &&
		m.classes.picks(seq, fact.Level, t.Actor)
}

func (s *selection) aboutThings() bool {
	return len(s.Meshes)+len(s.Actors)+len(s.Components)+len(s.Classes)+len(s.shapes)+len(s.areas) > 0
}

func (s *selection) hasBatch(record *stored.Record) bool {
	return slices.ContainsFunc(s.batches, func(id ulid.ULID) bool { return string(id[:]) == string(record.BatchId) })
}

func (s *selection) inArea(level string, t kinds.Touch) bool {
	return slices.ContainsFunc(s.areas, func(a namedArea) bool { return a.levels[level] && reaches(a.region, t) })
}

func reaches(region design.Region, t kinds.Touch) bool {
	return len(t.At) == 3 && region.Contains(geom.At(t.At)) || len(t.To) == 3 && region.Contains(geom.At(t.To))
}
