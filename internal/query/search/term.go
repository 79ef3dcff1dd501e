package search

import (
	"encoding/binary"
	"hash/crc32"
	"math"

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
)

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
		for _, place := range [][]float64{t.At, t.To} {
			if len(place) == 3 {
				add(cellTerm(cellOf(place[0]), cellOf(place[1])))
			}
		}
	}
}

// query is what a page must hold to be worth reading: a term from each list.
type query [][]term

func (m *Matcher) query() query {
	var q query
	only := &m.only
	for t, texts := range [...][]string{
		playerTrait: only.Players, shardTrait: only.Shards, typeTrait: only.Types, levelTrait: only.Levels, meshTrait: only.Meshes, actorTrait: only.Actors,
	} {
		var terms []term
		for _, text := range texts {
			terms = append(terms, trait(t).of(text))
		}
		q = q.and(terms)
	}
	var areas design.Region
	for _, area := range only.areas {
		areas = append(areas, area.region...)
	}
	return q.and(cellsOf(only.shapes)).and(cellsOf(areas))
}

func (q query) and(terms []term) query {
	if len(terms) == 0 {
		return q
	}
	return append(q, terms)
}

// cellsOf returns nothing for a region too wide to be worth it.
func cellsOf(region design.Region) []term {
	var terms []term
	for _, solid := range region {
		b := solid.Bounds()
		left, right, low, high := cellOf(b.Min[0]), cellOf(b.Max[0]), cellOf(b.Min[1]), cellOf(b.Max[1])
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
