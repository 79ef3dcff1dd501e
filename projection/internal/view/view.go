// Package view writes a world's state as the state verb gives it, a page at a time.
package view

import (
	"iter"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Position counts levels, and entries within the level. The same state always has the same entries.
type Position struct{ Level, Entry int }

// page fills one page with a level's entries.
type page struct {
	w       *world.World
	designs *design.Library
	name    string
	out     *events.LevelState

	// skip counts the entries still to pass over, and entry all that are behind.
	skip, entry int
	budget      int
	// full is set once an entry had to wait for the next page.
	full bool
}

// State returns one page.
func State(w *world.World, designs *design.Library, levels []string, from Position, budget int) (*events.State, *Position, error) {
	state := &events.State{
		Seq: w.Seq, Epoch: w.Epoch, Design: w.Manifest.Hash().String(),
		PlayTime: new(w.Clocks.Play), GameTime: w.Clocks.GameTime(),
	}
	if from == (Position{}) && len(w.GameRecords) > 0 {
		state.GameRecords = gameRecords(w)
		budget = max(budget-state.SizeVT(), 1) // The next page must not begin at the start again.
	}
	for i := from.Level; i < len(levels); i++ {
		if budget <= 0 {
			return state, &Position{Level: i}, nil
		}
		p := page{w: w, designs: designs, name: levels[i], out: &events.LevelState{Level: levels[i]}, budget: budget}
		if i == from.Level {
			p.skip = from.Entry
		}
		if err := p.level(); err != nil {
			return nil, nil, err
		}
		if state.Levels = append(state.Levels, p.out); p.full {
			return state, &Position{i, p.entry}, nil
		}
		budget = p.budget - len(p.name) - entryFraming
	}
	return state, nil, nil
}

const entryFraming = 4

func (p *page) level() error {
	level := p.w.Level(p.name)
	for id, table := range level.Tables.All() {
		if err := p.table(id, table); err != nil || p.full {
			return err
		}
	}
	if err := p.actors(level); err != nil {
		return err
	}
	if err := p.collections(level); err != nil {
		return err
	}
	p.areas(level)
	return p.triggers(level)
}

// pass goes by those of n entries that earlier pages hold, and returns their number.
func (p *page) pass(n int) int {
	passed := min(p.skip, n)
	p.skip, p.entry = p.skip-passed, p.entry+passed
	return passed
}

// take reports whether the next entry belongs on this page.
func (p *page) take() bool {
	if p.full = p.budget <= 0; p.full {
		return false
	}
	p.entry++
	return true
}

// single reports whether one entry belongs on this page.
func (p *page) single() bool { return p.pass(1) == 0 && p.take() }

// entries yields those of a map's entries that belong on this page.
func entries[K cow.Key[K], V any](p *page, m cow.Map[K, V]) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, value := range m.Skip(p.pass(m.Len())) {
			if !p.take() || !yield(key, value) {
				return
			}
		}
	}
}

func add[M interface{ SizeVT() int }](p *page, list *[]M, item M) {
	*list = append(*list, item)
	p.budget -= item.SizeVT() + entryFraming
}
