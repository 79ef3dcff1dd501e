package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// scope is what the page shows of a world: all the levels of a map, or one level. The name is today's.
type scope struct {
	Map   string `json:"map"`
	Level string `json:"level"`
}

func scopeOf(r *http.Request) (scope, error) {
	s := scope{Map: r.URL.Query().Get("map"), Level: r.URL.Query().Get("level")}
	return s, cmp.Or(s.check(), events.CheckName("map or level", s.name()))
}

func (s scope) check() error {
	if s.Map != "" && s.Level != "" {
		return events.Errorf(events.Invalid, "the link has both a map and a level; leave one out")
	}
	return nil
}

func (s scope) name() string { return cmp.Or(s.Map, s.Level) }

// selection picks what happens in the scope, and anything if that is empty.
func (s scope) selection() *events.Selection {
	switch {
	case s.Map != "":
		return &events.Selection{Maps: []string{s.Map}}
	case s.Level != "":
		return &events.Selection{Levels: []string{s.Level}}
	default:
		return new(events.Selection)
	}
}

// sight is a scope at one moment.
type sight struct {
	world  *world.World
	levels []*shownLevel
	// names are those that the map, or the level, had then.
	names []string
	isMap bool
}

// sightAt returns the request's scope at its seq or, without one, as it is.
func (c *console) sightAt(r *http.Request) (*sight, error) {
	wanted, err := scopeOf(r)
	if err != nil {
		return nil, err
	}
	then, today, err := c.worldAt(r)
	if err != nil {
		return nil, err
	}
	s := &sight{world: then, isMap: wanted.Map != ""}
	groups, err := groupLevels(then.Manifest, levelNames(then), s.isMap)
	if err != nil {
		return nil, err
	}
	since := today.Updates[min(len(then.Updates), len(today.Updates)):]
	for name := range groups {
		if records.NameAfter(since, events.Renamed_level, name) == wanted.name() {
			s.names = append(s.names, name)
		}
	}
	slices.Sort(s.names)
	for _, name := range groups.levelsOf(s.names) {
		designed, err := then.Manifest.Level(name)
		if err != nil {
			return nil, err
		}
		s.levels = append(s.levels, &shownLevel{name: name, world: then, design: designed, library: c.service.Designs()})
	}
	return s, nil
}

// levelNames lists, in order, the levels that have a design or a difference.
func levelNames(w *world.World) []string {
	names := slices.Clone(w.Manifest.Levels())
	for name := range w.Levels.All() {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// levelGroups holds levels under the names of their maps, or each under its own.
type levelGroups map[string][]string

func groupLevels(manifest *design.Manifest, levels []string, byMap bool) (groups levelGroups, err error) {
	groups = levelGroups{}
	for _, level := range levels {
		name := level
		if byMap {
			if name, err = manifest.MapOf(level); err != nil {
				return nil, err
			}
		}
		groups[name] = append(groups[name], level)
	}
	return groups, nil
}

// levelsOf lists those of some groups, in the order in which a design's packet has them.
func (g levelGroups) levelsOf(names []string) (levels []string) {
	for _, name := range names {
		levels = append(levels, g[name]...)
	}
	slices.Sort(levels)
	return slices.Compact(levels)
}

// placeList is what a world has to show today.
type placeList struct {
	// Maps holds the levels of each. A level that is no part of a streamed one is a map by itself.
	Maps levelGroups `json:"maps"`
	// Renamed gives today's name for each that a level or a map has lost.
	Renamed map[string]string `json:"renamed"`
}

func (c *console) places(r *http.Request) (reply, error) {
	_, w, err := c.worldAt(r)
	if err != nil {
		return reply{}, err
	}
	byMap, err := groupLevels(w.Manifest, levelNames(w), true)
	if err != nil {
		return reply{}, err
	}
	renamed := map[string]string{}
	for i, update := range w.Updates {
		for _, rename := range update.Renames {
			if rename.Of == events.Renamed_level && !w.Manifest.Has(rename.From) && byMap[rename.From] == nil {
				renamed[rename.From] = records.NameAfter(w.Updates[i+1:], events.Renamed_level, rename.To)
			}
		}
	}
	return jsonReply(placeList{byMap, renamed})
}
