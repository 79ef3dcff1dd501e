package search

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// withLevelsOfMaps returns a copy of a selection, which may be nil, that lists its maps' levels among its own.
func withLevelsOfMaps(given *events.Selection, w *world.World) (*events.Selection, error) {
	s := inOrder(given)
	if len(s.Maps) == 0 {
		return s, nil
	}
	byMap, err := levelsByMap(w, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range s.Maps {
		if byMap[name] == nil {
			name = records.NameAfter(w.Updates, events.Renamed_level, name)
		}
		if byMap[name] == nil {
			return nil, noSuch("map", name, slices.Sorted(maps.Keys(byMap)), "check its name")
		}
		s.Levels = slices.AppendSeq(s.Levels, maps.Keys(byMap[name]))
	}
	slices.Sort(s.Levels)
	return s, nil
}

// inOrder returns a copy of a selection, which may be nil, whose lists [isAmong] can search.
func inOrder(given *events.Selection) *events.Selection {
	s := proto.CloneOf(cmp.Or(given, new(events.Selection)))
	for _, names := range [][]string{s.Shards, s.Types, s.Levels, s.Meshes, s.Actors, s.Components} {
		slices.Sort(names)
	}
	return s
}

func isAmong(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
