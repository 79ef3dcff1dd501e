package search

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// term stands for a trait that an event has, such as its player. Two traits may
// share one, which costs a search a wasted page and no more. Terms are stored.
type term uint32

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
	// editionTrait says of a summary what it covers.
	editionTrait
)

// toolsHaveCells is in each summary that has the cells of area_placed and trigger_placed. Those of the first
// release lack them.
var toolsHaveCells = editionTrait.of("tools have cells")

const (
	// cellSide, in centimetres, is about an orchard.
	cellSide = 1600
	// maxCells is the most that a search looks up; a wider one reads all pages.
	maxCells = 4096
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (t trait) of(text string) term { return term(crc32.Update(uint32(t), castagnoli, []byte(text))) }

func cellOf(v float64) int64 { return int64(math.Floor(v / cellSide)) }

func cellTerm(x, y int64) term {
	var cell [16]byte
	binary.BigEndian.PutUint64(cell[:], uint64(x))
	binary.BigEndian.PutUint64(cell[8:], uint64(y))
	return cellTrait.of(string(cell[:]))
}

// termsOf calls add for each of a fact's terms.
func termsOf(record *stored.Record, fact *events.Event, add func(term)) {
	add(playerTrait.of(fact.Player))
	add(shardTrait.of(record.Shard))
	add(typeTrait.of(fact.Type()))
	add(levelTrait.of(fact.Level))
	if to := kinds.ToLevel(fact); to != "" {
		add(levelTrait.of(to))
	}
	for t := range kinds.Touches(fact) {
		add(meshTrait.of(t.Mesh))
		add(actorTrait.of(t.Actor))
		for _, place := range [][]float64{placeOf(fact, t), t.To} {
			if len(place) == 3 {
				add(cellTerm(cellOf(place[0]), cellOf(place[1])))
			}
		}
	}
}

// query is what a page must hold to be worth reading: a term from each list, and one of the cells if there are any.
type query struct {
	lists [][]term
	cells [][]term
}

func (q *query) isEmpty() bool { return len(q.lists)+len(q.cells) == 0 }

func (q *query) add(t trait, texts []string) {
	var terms []term
	for _, text := range texts {
		terms = append(terms, t.of(text))
	}
	if len(terms) > 0 {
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
		if cells := cellsOf(region, margin); len(cells) > 0 {
			q.cells = append(q.cells, cells)
		}
	}
	return q
}

// matching returns a bit for each child of a summary that may match.
func (q *query) matching(data []byte, tier int) uint32 {
	all := ^uint32(0)
	for _, terms := range q.lists {
		all &= bitsOfAny(data, terms)
	}
	// A summary of a higher tier may have been made from some that lack the tools' cells.
	var unplaced uint32
	if tier > 1 || bitsOf(data, toolsHaveCells) == 0 {
		unplaced = bitsOfAny(data, []term{typeTrait.of(kinds.AreaPlaced.Name), typeTrait.of(kinds.TriggerPlaced.Name)})
	}
	for _, cells := range q.cells {
		all &= bitsOfAny(data, cells) | unplaced
	}
	return all
}

func bitsOfAny(data []byte, terms []term) (bits uint32) {
	for _, t := range terms {
		bits |= bitsOf(data, t)
	}
	return bits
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
