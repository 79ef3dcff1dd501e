package search

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// An event calls a thing by the names and the place that it had then, and people ask by today's. So a search first
// reads the log's design_sets, and takes the address of each event that it meets through those that came later:
//
//	logged address ─▶ renames, regrid ─▶ nudge ─▶ … ─▶ today's address ─▶ moves ─▶ each level that it went to
//
// It goes forwards because that has one answer, and needs no record: a tree that has regrown has none. The index is
// asked the other way round, for every name that may have led to the wanted one, where too many only cost time.

const (
	// maxHeld bounds what one search holds of updates, moves, spawnings and fates, at about heldBytes each.
	maxHeld   = 250_000
	heldBytes = 200
	// maxRegrids bounds those that it follows, each of which holds two builds of a map.
	maxRegrids = 64
)

// Source gives what the log only refers to.
type Source struct {
	Designs *design.Library
	// StateAt returns the world, frozen, at a seq.
	StateAt func(seq uint64) (*world.World, error)
}

// Past knows what has become of the things that a world's log names. It serves one request.
type Past struct {
	index  *Index
	name   string
	w      *world.World
	source Source

	// updates are oldest first, once hasUpdates is set. lastRegrid is a seq, or 0.
	updates    []*update
	hasUpdates bool
	lastRegrid uint64
	// given holds the last seq at which a rename gave something a name.
	given map[naming]uint64
	// setsRules is set if the log does, and tolerance is the greatest match_tolerance there or today.
	setsRules bool
	tolerance float64
	numbered  map[string]bool
	routes    routes
	caches

	held int
	// err is the first failure. After it, answers may be wrong.
	err error
}

type naming struct {
	of   events.Renamed_Value
	name string
}

// update is a design_set, or a rules_set that may match unmatched records again (U1).
type update struct {
	seq uint64
	*setup
	// levels are the only ones that it changes, unless this is nil.
	levels map[string]bool
	// succession is nil without renames.
	succession *records.Succession
}

// PastOf returns the past of a frozen world. It reads nothing until it is asked.
func (x *Index) PastOf(name string, w *world.World, source Source) *Past {
	return &Past{index: x, name: name, w: w, source: source, given: map[naming]uint64{}}
}

func (p *Past) fail(err error) { p.err = cmp.Or(p.err, err) }

// hold counts what the search keeps until it ends.
func (p *Past) hold(entries int) error {
	p.held += entries
	if p.held > maxHeld {
		return events.Errorf(events.TooLarge, "filter: over %d updates, spawnings and moves bear on those names, "+
			"classes or places; pick by type, player or time instead", maxHeld)
	}
	return nil
}

// ofTypes returns a search of the whole log that goes by the names as they are logged.
func (p *Past) ofTypes(types ...string) *Search {
	return &Search{World: p.name, Matcher: literally(&events.Selection{Types: types}), Through: p.w.Seq}
}

func (p *Past) readUpdates() error {
	if p.hasUpdates {
		return nil
	}
	p.hasUpdates = true
	p.tolerance = widestReach(p.w.Rules.Given).Distance
	now := setupAt(p.index.store.Head(p.name).GetBase())
	for hit, err := range p.index.Hits(p.ofTypes(kinds.DesignSet.Name, kinds.RulesSet.Name, kinds.WorldForked.Name)) {
		if err != nil {
			return err
		}
		switch {
		case hit.Fact.GetRulesSet() != nil:
			now = p.addRules(hit, *now)
		case hit.Fact.GetDesignSet() != nil:
			now = p.addDesign(hit, now)
		default:
			now = setupAt(hit.Seq)
		}
		if err := p.hold(1 + hit.Fact.SizeVT()/heldBytes); err != nil {
			return err
		}
	}
	return nil
}

// widestReach returns the greatest tolerances that some rules, which may be nil, give any actor.
func widestReach(rules *events.Rules) geom.Reach {
	widest := settings.Instances{Given: rules.GetInstances()}.Reach()
	for _, rule := range rules.GetSaveRules() {
		widest.Distance = max(widest.Distance, rule.GetInstances().GetMatchTolerance())
		widest.Height = max(widest.Height, rule.GetInstances().GetHeightTolerance())
	}
	return widest
}

func (p *Past) addRules(hit Hit, now setup) *setup {
	given := hit.Fact.GetRulesSet()
	now.rules = settings.NewRules(given)
	reach := widestReach(given)
	p.setsRules = true
	p.tolerance = max(p.tolerance, reach.Distance)
	if reach.Height > 0 {
		p.updates = append(p.updates, &update{seq: hit.Seq, setup: &now})
	}
	return &now
}

func (p *Past) addDesign(hit Hit, before *setup) *setup {
	set := hit.Fact.GetDesignSet()
	u := &update{seq: hit.Seq, setup: new(*before)}
	u.manifest = new(design.ParseHash(set.Manifest))
	p.updates = append(p.updates, u)
	if len(set.Renames) == 0 {
		if only := hit.Fact.ChangesOnly; only != nil {
			u.levels = setOf(only.Levels)
		}
		return u.setup
	}
	u.succession = &records.Succession{
		Update:     world.Update{Renames: set.Renames, KeepsNamesakes: set.KeepsNamesakes},
		Rules:      func() *settings.Rules { return p.rulesOf(u.setup) },
		Before:     func() (*design.Manifest, error) { return p.manifestOf(before) },
		After:      func() (*design.Manifest, error) { return p.manifestOf(u.setup) },
		Fates:      p.fatesOf(u),
		IsNumbered: p.isNumbered,
	}
	for _, rename := range set.Renames {
		p.given[naming{rename.Of, rename.To}] = u.seq
	}
	if len(u.succession.Update.Regridded()) > 0 {
		p.lastRegrid = u.seq
		p.held += maxHeld / maxRegrids
	}
	return u.setup
}

func (p *Past) stateAt(seq uint64) (*world.World, error) {
	switch seq {
	case 0:
		return world.New(), nil
	case p.w.Seq:
		return p.w, nil
	default:
		return p.source.StateAt(seq)
	}
}

func (p *Past) fatesOf(u *update) func() (records.Fates, error) {
	var fates records.Fates
	return func() (records.Fates, error) {
		if fates != nil {
			return fates, nil
		}
		before, err := p.stateAt(u.seq - 1)
		if err != nil {
			return nil, err
		}
		after, err := p.stateAt(u.seq)
		if err != nil {
			return nil, err
		}
		fates = records.FatesIn(u.succession.Update, before, after)
		return fates, p.hold(len(fates))
	}
}

func (p *Past) isNumbered(name string) bool {
	if p.numbered == nil {
		p.numbered = records.NumberedIn(p.w)
	}
	return p.numbered[name]
}

// after returns the updates that follow a seq.
func (p *Past) after(seq uint64) []*update {
	return p.updates[sort.Search(len(p.updates), func(i int) bool { return p.updates[i].seq > seq }):]
}

// lastUpdate returns the seq from which on events have today's names and places.
func (p *Past) lastUpdate() uint64 {
	if p == nil || len(p.updates) == 0 {
		return 0
	}
	return p.updates[len(p.updates)-1].seq
}

// forerunners returns some of today's names with all that the same things may have been called.
func (p *Past) forerunners(of events.Renamed_Value, today []string, withInstances bool) []string {
	if len(today) == 0 {
		return nil
	}
	names := setOf(today)
	for _, u := range slices.Backward(p.updates) {
		if u.succession != nil {
			p.fail(u.succession.AddForerunners(of, names, withInstances))
		}
	}
	return slices.Collect(maps.Keys(names))
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
