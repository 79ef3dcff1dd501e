package records

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// A regrid has a map's records follow their places into other cells (U10 to U13). It takes four steps:
//
//  1. Before any name changes, it notes which levels were of the map, and what their designs had where.
//  2. It decides where each actor, area and trigger goes, and takes out the tables that don't go whole with an actor.
//  3. Those decisions are applied as renames are, so carriers, children, visitors and playheads fare as they do there.
//  4. It deals the records of the tables out to today's components, for [Reconcile] to match.
//
// No record is dropped. One that fits nothing is kept unmatched.

// regrid is that of one map.
type regrid struct {
	*grid.Grid
	succession grid.Succession
	// earlier holds the designs that the map's levels had, under the names that the renames give those.
	earlier map[string]*design.Level
	// hadCells is set if the main level wasn't the only one. What play has put there was then meant to be always loaded.
	hadCells bool
}

// regrids are those of one update, by the new names of their maps.
type regrids map[string]*regrid

// renameChain is several updates' renames, oldest first.
type renameChain []renames

func (chain renameChain) level(name string) string {
	for _, r := range chain {
		name = r.level(name)
	}
	return name
}

func (chain renameChain) landmark(mark grid.Landmark) grid.Landmark {
	for _, r := range chain {
		mark.Class = r.class(mark.Level, mark.Class)
		mark.Thing = r.thing(mark.Thing)
	}
	return mark
}

func chainOf(updates []world.Update) renameChain {
	var chain renameChain
	for _, update := range updates {
		chain = append(chain, index(update))
	}
	return chain
}

// newRegrids is the first step, for the last of some updates.
// It leaves out a map that today's build lacks, whose records have nowhere to go.
func newRegrids(w *world.World, before *design.Manifest, updates []world.Update) (regrids, error) {
	if len(updates) == 0 || len(updates[len(updates)-1].Regridded()) == 0 {
		return nil, nil
	}
	chain := chainOf(updates)
	today, err := w.Manifest.LevelsByMap()
	if err != nil {
		return nil, err
	}
	earlier, err := before.LevelsByMap()
	if err != nil {
		return nil, err
	}
	had := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		had[chain.level(name)] = append(had[chain.level(name)], earlier[name]...)
	}
	all := regrids{}
	for _, name := range updates[len(updates)-1].Regridded() {
		if len(today[name]) == 0 {
			continue
		}
		g := new(regrid)
		if err := g.surveyToday(w, name, today[name]); err != nil {
			return nil, err
		}
		if err := g.surveyEarlier(before, had[name], chain); err != nil {
			return nil, err
		}
		all[name] = g
	}
	return all, nil
}

func (g *regrid) surveyToday(w *world.World, mapName string, levels []string) (err error) {
	g.Grid, err = grid.New(w.Manifest, w.Rules, mapName, levels)
	if err != nil {
		return err
	}
	var marks []grid.Landmark
	for _, level := range levels {
		marks = slices.AppendSeq(marks, grid.LandmarksOf(level, g.Level(level)))
	}
	g.succession.After = grid.NewLandmarks(marks)
	return nil
}

func (g *regrid) surveyEarlier(before *design.Manifest, levels []string, chain renameChain) error {
	g.earlier = map[string]*design.Level{}
	var marks []grid.Landmark
	for _, name := range levels {
		level, err := before.Level(name)
		if err != nil {
			return err
		}
		g.earlier[chain.level(name)] = level
		g.hadCells = g.hadCells || chain.level(name) != g.Map
		for mark := range grid.LandmarksOf(name, level) {
			marks = append(marks, chain.landmark(mark))
		}
	}
	g.succession.Before = grid.NewLandmarks(marks)
	return nil
}

// of returns the regrid of the map that a level was of or, failing that, is of now. It is nil if there is none.
func (all regrids) of(level string) *regrid {
	var found *regrid
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch g := all[name]; {
		case g.earlier[level] != nil:
			return g
		case g.Level(level) != nil:
			found = g
		}
	}
	return found
}

// run takes the other three steps.
func (all regrids) run(w *world.World, p *Passage) error {
	if len(all) == 0 {
		return nil
	}
	plan := newRegridPlan(w, all)
	if err := plan.placeThings(); err != nil {
		return err
	}
	loose := plan.takeLooseTables()
	r := index(world.Update{KeepsNamesakes: true})
	r.decided = plan.decided
	parted, err := partNamesakes(w, r, plan.judge)
	if err != nil {
		return err
	}
	r.decided = parted
	before := w.Freeze()
	if err := p.rename(w, r); err != nil {
		return err
	}
	plan.deal(loose)
	plan.inheritVisits(before)
	return nil
}

// flow is the going of some record from one level to another.
type flow struct{ from, to string }

// inheritVisits lets a new cell go on from the old one that was built last, of those that gave it records. It would
// otherwise miss its next reset, and use old marks again. The cells that are gone, and empty now, are forgotten.
func (p *regridPlan) inheritVisits(before *world.World) {
	for _, f := range p.flows {
		from, to := before.Level(f.from), p.w.EditLevel(f.to)
		isNew := before.Level(f.to).LastBuild == 0
		if isNew && from.LastBuild > to.LastBuild {
			to.Left = from.Left
			to.AfterLoad = from.AfterLoad
			to.LastBuild = from.LastBuild
			to.Lingering = from.Lingering
		}
		// No record may slip out of a new cycle that has yet to be decided.
		for _, build := range from.Builds {
			at, owed := slices.BinarySearchFunc(to.Builds, build.Seq, world.Build.CompareSeq)
			if !owed && (isNew || build.Kind == world.Cycle) {
				to.Builds = slices.Insert(slices.Clone(to.Builds), at, build)
			}
		}
	}
	for name, level := range p.w.Freeze().Levels.All() {
		isGone := p.all.of(string(name)) != nil && p.w.Manifest.DesignHash(string(name)) == design.Hash{}
		if isGone && !level.HasRecords() {
			cow.Delete(&p.w.Levels, p.w.Owner, name)
		}
	}
}
