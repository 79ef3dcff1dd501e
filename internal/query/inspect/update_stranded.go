package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// lacking returns the levels that nobody will enter under the update's build. Those lose their designs, or are missing
// from a folder that cuts their map anew. A folder that only brings some levels up to date says nothing of the others.
func (p *preview) lacking(after *world.World) (map[string]bool, error) {
	recut, err := p.recutMaps()
	if err != nil {
		return nil, err
	}
	lacks := map[string]bool{}
	for _, level := range slices.Concat(p.before.Manifest.Levels(), renamedLevels(p.renames())) {
		lacks[level] = !after.Manifest.Has(level)
		if lacks[level] || p.lists(level) || len(recut) == 0 {
			continue
		}
		outline, err := p.before.Manifest.Outline(level)
		if err != nil {
			return nil, err
		}
		isMain := recut[level]
		lacks[level] = recut[outline.Map] && !isMain
	}
	// A regrid is where a studio looks for what an earlier update has left behind.
	for name := range after.Levels.All() {
		if len(p.regridded()) > 0 && !after.Manifest.Has(string(name)) {
			lacks[string(name)] = true
		}
	}
	return lacks, nil
}

func (p *preview) regridded() []string { return world.Update{Renames: p.renames()}.Regridded() }

// newMaps lists those that the update regrids, and that the world has no level of.
func (p *preview) newMaps() ([]string, error) {
	regridded := p.regridded()
	if len(regridded) == 0 {
		return nil, nil
	}
	had, err := p.before.Manifest.LevelsByMap()
	for name := range had {
		renamed := records.LevelAfter(p.renames(), name)
		regridded = slices.DeleteFunc(regridded, func(other string) bool { return other == renamed })
	}
	return regridded, err
}

// formerLevels lists the levels that lose their designs, and those of them whose ground no other level takes over.
func (p *preview) formerLevels(after *world.World) (former, uncovered []string, err error) {
	former = slices.DeleteFunc(slices.Clone(p.before.Manifest.Levels()), after.Manifest.Has)
	if len(former) == 0 || len(p.regridded()) == 0 {
		return former, nil, nil
	}
	var ground []geom.Bounded[string]
	for _, name := range p.listed.Levels() {
		level, err := p.listed.Level(name)
		if err != nil {
			return nil, nil, err
		}
		ground = append(ground, geom.Bounded[string]{Bounds: fromAbove(level), Item: name})
	}
	listed := geom.NewBoundsTree(ground)
	for _, name := range former {
		level, err := p.before.Manifest.Level(name)
		if err != nil {
			return nil, nil, err
		}
		extent, hasGround := grid.Extent(level)
		if hasGround && len(slices.Collect(listed.Overlapping(extent))) == 0 {
			uncovered = append(uncovered, name)
		}
	}
	return former, uncovered, nil
}

// grownLevel is a listed level with another design. was is the ground that it had, seen from above.
type grownLevel struct {
	mapName string
	// isOfNewMap is set if the update regrids a map that the world lacks, as when its name is mistyped.
	isOfNewMap bool
	was        geom.Bounds
}

// recutMaps returns those in which a listed level takes over the ground of one that isn't listed. Levels that name no
// map count as one, since cells are often pushed so.
func (p *preview) recutMaps() (map[string]bool, error) {
	recut := map[string]bool{}
	if !p.WholeBuild {
		return recut, nil
	}
	grown, err := p.grownLevels()
	if err != nil {
		return nil, err
	}
	for _, name := range p.before.Manifest.Levels() {
		if p.lists(name) || !p.before.Levels.Has(world.Name(name)) {
			continue
		}
		level, err := p.before.Manifest.Level(name)
		if err != nil {
			return nil, err
		}
		extent, hasGround := grid.Extent(level)
		for other := range grown.Overlapping(extent.Middle().Bounds()) {
			isRelated := other.mapName == level.Map || other.isOfNewMap
			if hasGround && isRelated && !other.was.Contains(extent.Middle()) {
				recut[level.Map] = true
			}
		}
	}
	return recut, nil
}

func (p *preview) grownLevels() (*geom.BoundsTree[grownLevel], error) {
	newMaps, err := p.newMaps()
	if err != nil {
		return nil, err
	}
	var list []geom.Bounded[grownLevel]
	for _, name := range p.listed.Levels() {
		if p.listed.DesignHash(name) == p.before.Manifest.DesignHash(name) {
			continue
		}
		old, errOld := p.before.Manifest.Level(name)
		level, err := p.listed.Level(name)
		if err = cmp.Or(errOld, err); err != nil {
			return nil, err
		}
		grown := grownLevel{mapName: level.Map, isOfNewMap: slices.Contains(newMaps, level.Map), was: fromAbove(old)}
		list = append(list, geom.Bounded[grownLevel]{Bounds: fromAbove(level), Item: grown})
	}
	return geom.NewBoundsTree(list), nil
}

// fromAbove returns a level's ground, at every height.
func fromAbove(level *design.Level) geom.Bounds {
	extent, hasGround := grid.Extent(level)
	if !hasGround {
		return geom.Nowhere()
	}
	extent.Min[2] = math.Inf(-1)
	extent.Max[2] = math.Inf(1)
	return extent
}

// stranded is what a world has in the levels that a build lacks, beside what is astray.
type stranded struct {
	// things are those that play has made.
	things    []Thing
	instances int
}

func (s stranded) count() int { return len(s.things) + s.instances }

func strandedIn(w *world.World, lacks map[string]bool) (stranded, error) {
	s := stranded{things: []Thing{}}
	for thing := range thingsOf(w) {
		if thing.made && lacks[thing.Level] {
			s.things = append(s.things, thing)
		}
	}
	err := eachRecord(w, func(_ uint64, at sighting) {
		if at.applies() && lacks[at.table.name.Level] {
			s.instances++
		}
	})
	return s, err
}
