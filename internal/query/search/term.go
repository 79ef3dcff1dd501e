package search

import (
	"math"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
)

// term stands for a trait that an event has, such as its player. Two traits may
// share one, which costs a search a wasted page and no more. Terms are stored.
type term uint32

// termBits weighs the size of a summary against those wasted pages. Of a summary with 8,192 terms, one look-up in 500
// finds a term that isn't there.
const termBits = 22

// trait starts a term's hash.
type trait uint32

const (
	playerTrait trait = iota + 1
	shardTrait
	typeTrait
	levelTrait
	meshTrait
	actorTrait
	cellTrait
)

const (
	// cellSide, in centimetres, is about an orchard.
	cellSide = 1600
	// maxCells is the most that a search looks up; a wider one reads all pages.
	maxCells = 4096
)

// golden is 2^64 over the golden ratio. A product with it has its high bits from all the bits of the other factor.
const golden = 0x9e3779b97f4a7c15

// of hashes a name as FNV-1a does. Every fact has five, so it takes no hasher and allocates nothing.
func (t trait) of(text string) term {
	const prime = 0x100000001b3
	hash := uint64(t) * golden
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * prime
	}
	return termOf(hash)
}

func termOf(hash uint64) term {
	hash = (hash ^ hash>>32) * golden
	hash = (hash ^ hash>>32) * golden
	return term(hash >> (64 - termBits))
}

func cellOf(v float64) int64 { return int64(math.Floor(v / cellSide)) }

func cellTerm(x, y int64) term { return termOf((uint64(x)<<32+uint64(y))*golden + uint64(cellTrait)) }

// query is what a page must hold to be worth reading: a term from each list. Each is in order.
type query struct {
	lists [][]term
}

func (q *query) isEmpty() bool { return len(q.lists) == 0 }

func (q *query) add(t trait, texts []string) {
	var terms []term
	for _, text := range texts {
		terms = append(terms, t.of(text))
	}
	q.addTerms(terms)
}

func (q *query) addTerms(terms []term) {
	if len(terms) > 0 {
		slices.Sort(terms)
		q.lists = append(q.lists, terms)
	}
}

// maxLevelTerms is how many levels are looked up in each summary. For more, that costs more than it skips.
const maxLevelTerms = 256

// query returns that for the pages after the last update or, if early is set, for any page.
func (m *Matcher) query(early bool) query {
	var q query
	only := &m.only
	players := only.Players
	if only.NoPlayer {
		players = append(slices.Clip(players), "")
	}
	q.add(playerTrait, players)
	q.add(shardTrait, only.Shards)
	q.add(typeTrait, only.Types)

	levels, meshes, actors := only.Levels, only.Meshes, only.Actors
	if len(levels) > maxLevelTerms {
		levels = nil
	}
	margin := 0.0
	if early {
		levels = m.past.forerunners(events.Renamed_level, levels, false)
		meshes = m.past.forerunners(events.Renamed_mesh, meshes, false)
		actors = m.past.forerunners(events.Renamed_actor, actors, !m.skipsInstances)
		margin = m.margin
	}
	if !m.WithWorldEvents && (m.past == nil || len(m.past.routes.arriving) == 0) {
		q.add(levelTrait, levels)
	}
	q.add(meshTrait, meshes)
	q.add(actorTrait, actors)

	var areas design.Region
	for _, area := range only.areas {
		areas = append(areas, area.region...)
	}
	for _, region := range []design.Region{only.shapes, areas} {
		q.addTerms(cellsOf(region, margin))
	}
	return q
}

// matching returns a bit for each child of a summary that may match.
func (q *query) matching(s summary) uint32 {
	all := ^uint32(0)
	for _, terms := range q.lists {
		all &= s.childrenWithAny(terms)
	}
	return all
}

// cellsOf returns nothing for a region too wide to be worth it.
func cellsOf(region design.Region, margin float64) []term {
	var terms []term
	for _, solid := range region {
		b := solid.Bounds()
		left, right := cellOf(b.Min[0]-margin), cellOf(b.Max[0]+margin)
		low, high := cellOf(b.Min[1]-margin), cellOf(b.Max[1]+margin)
		if float64(len(terms))+float64(right-left+1)*float64(high-low+1) > maxCells {
			return nil
		}
		for x := left; x <= right; x++ {
			for y := low; y <= high; y++ {
				terms = append(terms, cellTerm(x, y))
			}
		}
	}
	return terms
}
