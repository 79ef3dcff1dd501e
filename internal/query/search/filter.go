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
)

// Matcher applies a filter's selections. Its times are for the caller, to turn into seqs.
type Matcher struct {
	only, except selection
	// classes is nil if the filter lists none.
	classes *classes
	// past is nil if names and places count only as they are logged.
	past *Past
	// margin is the farthest that updates may have nudged an instance sideways.
	margin float64
	// skipsInstances is set if the caller wants no event of an instance, which spares the search their pages.
	skipsInstances bool

	// WithWorldEvents has the filter's levels let through what concerns the whole world, as those of a read do.
	WithWorldEvents bool
}

type selection struct {
	// Its lists of names are in order, since a map may bring thousands of levels.
	*events.Selection
	batches []ulid.ULID
	shapes  design.Region
	areas   []namedArea
	// bounds are those of each solid of the shapes and the areas.
	bounds []geom.Bounds
}

type namedArea struct {
	// levels are those of the area's map.
	levels map[string]bool
	region design.Region
}

// literally returns the matcher of a selection without areas or classes, that goes by the names as they are logged.
func literally(only *events.Selection) *Matcher {
	return &Matcher{only: selection{Selection: inOrder(only)}, except: selection{Selection: new(events.Selection)}}
}

// Compile checks a filter, and looks up the areas that it names in a world. [Past.Inform] must follow.
func Compile(filter *events.Filter, w *world.World) (*Matcher, error) {
	if err := filter.Check(); err != nil {
		return nil, err
	}
	only, err := compile(filter.GetOnly(), nil, w)
	if err != nil {
		return nil, err
	}
	except, err := compile(filter.GetExcept(), &only, w)
	m := &Matcher{only: only, except: except}
	if len(only.Classes)+len(except.Classes) > 0 {
		m.classes = &classes{only: only.Classes, except: except.Classes, bearers: map[post][]bearer{}}
	}
	return m, err
}

// compile looks for areas within the levels of another selection or, if that is nil, within its own.
func compile(given *events.Selection, within *selection, w *world.World) (selection, error) {
	given, err := withLevelsOfMaps(given, w)
	if err != nil {
		return selection{}, err
	}
	levels := given.Levels
	if within != nil {
		levels = within.Levels
	}
	s := selection{Selection: given, shapes: design.RegionOf(given.Shapes)}
	for _, id := range given.BatchIds {
		s.batches = append(s.batches, ulid.MustParseStrict(id))
	}
	solids := slices.Clone(s.shapes)
	for _, name := range given.Areas {
		found, err := areasNamed(w, name, levels)
		if err != nil {
			return s, err
		}
		s.areas = append(s.areas, found...)
		for _, area := range found {
			solids = append(solids, area.region...)
		}
	}
	for _, solid := range solids {
		s.bounds = append(s.bounds, solid.Bounds())
	}
	return s, nil
}

// Inform has a matcher pick things' earlier events under today's names. It reads only what the filter needs.
func (p *Past) Inform(m *Matcher) error {
	only, except := &m.only, &m.except
	hasPlaces := len(only.bounds)+len(except.bounds) > 0
	hasNames := only.aboutThings() || except.aboutThings() || len(only.Levels)+len(except.Levels) > 0
	if !hasNames {
		return nil
	}
	m.past = p
	if hasPlaces || len(p.w.Updates) > 0 {
		if err := p.readUpdates(); err != nil {
			return err
		}
	}
	m.margin = float64(len(p.updates)) * p.tolerance
	if hasPlaces {
		m.margin = max(m.margin, leastMargin, float64(len(p.updates))*p.ownTolerance(only.Levels))
	}
	if len(only.Actors) > 0 && len(only.Levels) > 0 || len(only.Actors)+len(except.Actors) > 0 && len(p.w.Updates) > 0 {
		if err := p.readRoutes(slices.Concat(only.Actors, except.Actors)); err != nil {
			return err
		}
	}
	if m.classes != nil {
		return m.classes.read(p)
	}
	return p.err
}

// leastMargin, in centimetres, allows for actors with a match_tolerance of their own in levels that no filter names.
const leastMargin = 200

// ownTolerance returns the greatest match_tolerance that an actor of some levels has in today's design.
func (p *Past) ownTolerance(levels []string) (widest float64) {
	for _, level := range levels {
		designed, err := p.w.Manifest.Level(level)
		p.fail(err)
		if designed == nil {
			continue
		}
		for _, actor := range designed.Actors {
			widest = max(widest, actor.Described.GetInstances().GetMatchTolerance())
		}
	}
	return widest
}

// Err returns the failure, if any, to read a design or a state that Matches or Picks needed. Their answers may then
// have been wrong. [Index.Hits] asks by itself.
func (m *Matcher) Err() error {
	if m.past == nil {
		return nil
	}
	return m.past.err
}

func (s *selection) aboutThings() bool {
	return len(s.Meshes)+len(s.Actors)+len(s.Components)+len(s.Classes)+len(s.bounds) > 0
}
