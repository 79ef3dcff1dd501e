package records

import (
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
)

// Unnumbered returns a name without the number that [Numbered] has given it, if any.
func Unnumbered(name string) string {
	stem, isNumbered := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "~")
	if !isNumbered {
		return name
	}
	return stem
}

// AddForerunners adds to some names of levels, actors or meshes those that the same things may have had before the
// update. It errs by adding too many. withInstances also takes the actors whose instances a regrid may have dealt out.
func (s *Succession) AddForerunners(of events.Renamed_Value, names map[string]bool, withInstances bool) error {
	if err := s.prepare(); err != nil {
		return err
	}
	for _, name := range slices.Collect(maps.Keys(names)) {
		names[Unnumbered(name)] = true
	}
	for _, g := range s.regrids {
		var err error
		switch of {
		case events.Renamed_level:
			g.addEarlierLevels(names)
		case events.Renamed_actor:
			err = s.addEarlierActors(g, names, withInstances)
		}
		if err != nil {
			return err
		}
	}
	var earlier []string
	for _, rename := range s.Update.Renames {
		switch {
		case rename.Of == of && names[rename.To]:
			earlier = append(earlier, rename.From)
		case of == events.Renamed_level && names[rename.ToLevel]:
			earlier = append(earlier, rename.Level)
		}
	}
	for _, name := range earlier {
		names[name] = true
	}
	return nil
}

func (g *regrid) addEarlierLevels(names map[string]bool) {
	isCell := func(name string) bool { return g.Level(name) != nil || g.earlier[name] != nil }
	if slices.ContainsFunc(slices.Collect(maps.Keys(names)), isCell) {
		for level := range g.earlier {
			names[level] = true
		}
	}
}

func (s *Succession) addEarlierActors(g *regrid, names map[string]bool, withInstances bool) error {
	w, err := s.unplayed()
	if err != nil {
		return err
	}
	byMap, err := w.Manifest.LevelsByMap()
	if err != nil {
		return err
	}
	holdsInstances := func(actor *design.Actor) bool { return names[actor.Described.Name] && len(actor.Components) > 0 }
	isDealtTo := withInstances && slices.ContainsFunc(byMap[g.Map], func(level string) bool {
		return slices.ContainsFunc(g.Level(level).Actors, holdsInstances)
	})
	var earlier []string
	for level, designed := range g.earlier {
		for _, actor := range designed.Actors {
			name := actor.Described.Name
			for _, renamed := range s.renames.namesFor(actorThing(level, name)) {
				successor, _ := g.successor(w, renamed)
				if names[successor.Name] || isDealtTo && len(actor.Components) > 0 {
					earlier = append(earlier, name)
				}
			}
		}
	}
	for _, name := range earlier {
		names[name] = true
	}
	return nil
}

// namesFor lists a thing, and all that any rename of its name could make of it.
func (r renames) namesFor(thing grid.Thing) []grid.Thing {
	list := []grid.Thing{thing}
	for _, rename := range r.byName[renamed{thing.Of, thing.Name}] {
		other := thing
		if rename.To != "" {
			other.Name = rename.To
		}
		if rename.ToLevel != "" {
			other.Level = rename.ToLevel
		}
		list = append(list, other)
	}
	return list
}
