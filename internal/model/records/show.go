package records

import (
	"iter"

	"github.com/coppice/coppice/events"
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
	// withDesign sets instances beside their design (I14).
	withDesign bool

	// skip counts the entries still to pass over, and entry all that are behind.
	skip, entry int
	budget      int
	// full is set once an entry had to wait for the next page.
	full bool
}

// Listing says what a state lists.
type Listing struct {
	Levels     []string
	WithDesign bool
	// Actors, if there are any, are all that is listed of the levels.
	Actors []string
	// Players come after the levels, as if they were one more.
	Players       []string
	AllPlayers    bool
	NoGameRecords bool
}

// Show returns one page of a frozen world's state, and where the next begins if there is more.
func Show(
	w *world.World, designs *design.Library, of Listing, from Position, budget int,
) (*events.State, *Position, error) {
	levels := of.Levels
	state := &events.State{
		Seq: w.Seq, Epoch: w.Epoch, Design: w.Manifest.Hash().String(),
		PlayTime: new(w.Clocks.Play), GameTime: w.Clocks.GameTime(), RealTime: w.Clocks.RealTime(),
	}
	if from == (Position{}) {
		budget = showWorld(w, of, state, budget)
	}
	for i := from.Level; i < len(levels); i++ {
		if budget <= 0 {
			return state, &Position{Level: i}, nil
		}
		p := page{w: w, designs: designs, name: levels[i], out: &events.LevelState{Level: levels[i]}, budget: budget}
		p.withDesign = of.WithDesign
		if i == from.Level {
			p.skip = from.Entry
		}
		if err := p.level(of.Actors); err != nil {
			return nil, nil, err
		}
		if state.Levels = append(state.Levels, p.out); p.full {
			return state, &Position{i, p.entry}, nil
		}
		budget = p.budget - len(p.name) - entryFraming
	}

	p := page{w: w, budget: budget}
	if from.Level == len(levels) {
		p.skip = from.Entry
	}
	state.Players = p.players(of)
	if p.full {
		return state, &Position{len(levels), p.entry}, nil
	}
	return state, nil, nil
}

const entryFraming = 4

// showWorld adds what belongs to no level, and returns what is left of the budget.
func showWorld(w *world.World, of Listing, state *events.State, budget int) int {
	bare := state.SizeVT()
	for _, kind := range worldKinds {
		kind.show(w, state)
	}
	if of.NoGameRecords {
		state.GameRecords = nil
	}
	if state.SizeVT() == bare {
		return budget
	}
	return max(budget-state.SizeVT(), 1) // The next page must not begin at the start again.
}

func (p *page) level(actors []string) (err error) {
	level := p.w.Level(p.name)
	if len(actors) > 0 {
		level, err = p.w.Only(p.name, actors)
	}
	if err != nil {
		return err
	}
	for _, kind := range levelKinds {
		if err := kind.show(p, level); err != nil || p.full {
			return err
		}
	}
	return nil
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

// sorted is a cow.Map, or a list of a table's records.
type sorted[K, V any] interface {
	Len() int
	Get(K) (V, bool)
	Skip(n int) iter.Seq2[K, V]
}

// entries yields those of a map's entries that belong on this page.
func entries[K, V any, M sorted[K, V]](p *page, m M) iter.Seq2[K, V] {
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

func (p *page) issues(list []*events.Issue) {
	for _, issue := range list {
		add(p, &p.out.Issues, issue)
	}
}
