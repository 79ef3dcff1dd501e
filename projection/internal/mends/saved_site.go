package mends

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/updates"
)

// Support names an instance's record as the slot shows it today, and a patch must name it as it was saved. Renames,
// matching and regrids lie between, and none of them can be run backwards.
//
// But a record keeps its seq through them all, and that nearly always tells which it was. Where many share a seq, as in
// a fork, the nearest of those get a number in a copy of the saved state. The copy catches up, and the number that
// arrives under today's key gives the answer. It travels as the record's origin, which no update reads or changes.

// maxCandidates bounds the memory of a search. Matching moves a record only a little way, so it is among the nearest.
const maxCandidates = 4096

// savedSite returns where the saved state has a record that the slot shows.
func (m *slotMend) savedSite(shown site) (from site, found bool, err error) {
	candidates := candidatesFor(m.saved, shown)
	if len(candidates) == 1 {
		return candidates[0], true, nil
	}
	numbered := m.saved.Thaw()
	for i, c := range candidates {
		c.record.Detail = new(c.record.Details())
		c.record.Detail.Origin = uint64(i + 1)
		numbered.EditTable(c.level, c.table, func(table *world.Table) { table.Put(c.list, c.key, c.record) })
	}
	arrived, err := updates.UnderToday(m.today, numbered.Freeze(), m.earlier)
	if err != nil {
		return site{}, false, err
	}
	number := arrived.Level(shown.level).Tables.At(shown.table).Records(shown.list).At(shown.key).Details().Origin
	if number == 0 || number > uint64(len(candidates)) {
		return site{}, false, nil
	}
	return candidates[number-1], true, nil
}

// candidatesFor lists the nearest of the saved records that may have become one that is shown.
func candidatesFor(saved *world.World, shown site) []site {
	// Height doesn't count, since a match may be much higher or lower (U1).
	distance := func(s site) float64 {
		return max(math.Abs(s.key.At[0]-shown.key.At[0]), math.Abs(s.key.At[1]-shown.key.At[1]))
	}
	nearest := func(sites []site) []site {
		slices.SortStableFunc(sites, func(a, b site) int { return cmp.Compare(distance(a), distance(b)) })
		return sites[:min(len(sites), maxCandidates)]
	}
	var sites []site
	for s := range sitesOf(saved) {
		if s.record.Seq == shown.record.Seq && s.record.Details().Origin == shown.record.Details().Origin {
			sites = append(sites, s)
		}
		if len(sites) == 2*maxCandidates {
			sites = nearest(sites)
		}
	}
	return nearest(sites)
}

// sitesOf yields every record of an instance.
func sitesOf(w *world.World) iter.Seq[site] {
	return func(yield func(site) bool) {
		for name, level := range w.Levels.All() {
			for id, table := range level.Tables.All() {
				for _, list := range world.Lists {
					for key, record := range table.Records(list).All() {
						if !yield(site{string(name), id, list, key, record}) {
							return
						}
					}
				}
			}
		}
	}
}
