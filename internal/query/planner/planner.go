// Package planner turns what a repair wishes for into a plan that leaves the world whole.
//
// A rollback or a revert only says what each thing should hold. Those wishes may not fit together, or with the rest
// of the world: a house returns onto a name that is taken, or goes while someone's crops are in it. The planner
//
//  1. adds what a wish needs, such as the children that move with a cart (needs.go);
//  2. refuses each wish that can't be met, and those that depend on it, as conflicts (obstacles.go);
//  3. adds what follows from those that are left, such as the contents of a house that goes (needs.go);
//  4. writes each down as a change of one record (changes.go).
//
// The invariant: a thing that is in conflict stays as it is, and no record of the result
// names an actor that isn't there.
package planner

import (
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// Wish is what one thing should hold.
type Wish struct {
	Target things.Thing
	// Since is the seq from which on it has held something else, or 0. What was made later may be in its place.
	Since uint64
	// Undoes lists the picked events that the wish undoes.
	Undoes []uint64
	// Why says why the thing comes along, if it wasn't asked for.
	Why string
	// Optional is set for a wish that is given up in silence.
	Optional bool
	// MayNumber lets the thing return under a numbered name, since it was an update that gave its own away (U9).
	MayNumber bool
	// OfPlayer is set if a player made the thing what it is. What the game then did by itself is in no one's way.
	OfPlayer bool
	// ShiftsChildren is set if play moved an actor to another level, which shifts its children too (M1). If it was
	// only a regrid that did, they change level with it and keep their places.
	ShiftsChildren bool
	// Needs, unless it is zero, is a thing without whose wish this one must not be met.
	Needs things.ID
}

// Cause is an event that is in a repair's way. It is zero, or has only a Seq, if no more is known.
type Cause struct {
	Seq                 uint64
	Player, Shard, Type string
}

// Options say how far a repair goes.
type Options struct {
	Force bool
	// IsRevert is set if the wishes say all that an actor is to hold. It then goes with whatever is in it,
	// and moves without the children that it has got since.
	IsRevert bool
	// Makers holds the events that made actors and instances lately, by their seqs.
	Makers map[uint64]Cause
}

// Planner makes one preview.
type Planner struct {
	view    *things.View
	options Options
	preview Preview

	items map[things.ID]*item
	// order holds the same items. Only planner.sort makes that order one to rely on.
	order []*item
	// kept holds the names of the actors that would go, but for a conflict.
	kept map[things.ActorID]string
	// keptTools holds the areas and triggers of play that a conflict leaves as they are.
	keptTools map[things.ID]bool
	// returning holds the instances that are to return to each component that was added in play.
	returning map[things.ID][]*item
	// newcomers holds the actors and instances that are younger than some wish, by map and place. It is nil until needed.
	newcomers map[string]*cow.Map[world.Key, undo.Site]
}

// item is a wish, beside what its thing holds now.
type item struct {
	Wish
	now     things.Thing
	refused bool
	// overridden is set once a forced conflict is listed.
	overridden bool
	// waitsFor lists the items that must free a name first, and dependants those that need this one.
	waitsFor, dependants []*item
	// leader is an item of the same group, or nil for the first.
	leader *item
}

// New returns a planner for a frozen world.
func New(view *things.View, options Options) *Planner {
	w := view.World
	p := &Planner{view: view, options: options, items: map[things.ID]*item{}, kept: map[things.ActorID]string{}}
	p.keptTools = map[things.ID]bool{}
	p.preview.Plan = undo.Plan{Through: w.Seq, Epoch: w.Epoch, Manifest: w.Manifest.Hash()}
	p.preview.view = view
	return p
}

// Wish adds one, unless its thing has one already.
func (p *Planner) Wish(wish Wish) { p.add(wish) }

func (p *Planner) add(wish Wish) *item {
	if it := p.items[wish.Target.ID]; it != nil {
		return it
	}
	it := &item{Wish: wish, now: p.view.Find(&wish.Target)}
	if p.view.IsDefault(&it.Target) && !things.Same(&it.now, &it.Target) { // No fact can leave such a record.
		it.Target = it.Target.Blank()
	}
	p.items[wish.Target.ID] = it
	p.order = append(p.order, it)
	return it
}

// Conflict lists one that the caller has found.
func (p *Planner) Conflict(c Conflict) { p.preview.Conflicts = append(p.preview.Conflicts, c) }

// Keep notes a thing that a conflict leaves as it is. If that is an actor that stands, it keeps all that it has.
// An area or a trigger of play's keeps its carrier.
func (p *Planner) Keep(thing *things.Thing) {
	if thing.Kind == undo.Actor && thing.IsThere() {
		p.kept[thing.ID.Actor] = thing.Table.Actor
	}
	if thing.IsPlacedTool() {
		p.keptTools[thing.ID] = true
	}
}

// Cancelled notes picked events that have no effect left, since other picked events have undone them.
func (p *Planner) Cancelled(seqs []uint64) {
	p.preview.Cancelled = append(p.preview.Cancelled, seqs...)
}

// Left notes picked events of which something stays.
func (p *Planner) Left(seqs []uint64) { p.preview.Left = append(p.preview.Left, seqs...) }

// Plan returns what can be done of the wishes.
func (p *Planner) Plan() (*Preview, error) {
	p.sort()
	if !p.options.IsRevert {
		p.bringChildren()
	}
	p.refuseBlocked()
	p.addConsequences()
	p.sort()
	p.writeChanges()
	slices.SortStableFunc(p.preview.Conflicts, func(a, b Conflict) int { return things.Order(&a.Now, &b.Now) })
	return &p.preview, p.view.Err()
}

// WithOutlook makes a preview, and has each of its conflicts say whether force would help. One conflict may hang on
// another in many ways, so it finds that out by planning with force too.
func WithOutlook(force bool, plan func(force bool) (*Preview, error)) (*Preview, error) {
	preview, err := plan(force)
	if err != nil || force || len(preview.Conflicts) == 0 {
		return preview, err
	}
	forced, err := plan(true)
	if err != nil {
		return nil, err
	}
	stays := map[things.ID]bool{}
	for i := range forced.Conflicts {
		if c := &forced.Conflicts[i]; c.Stays {
			stays[c.Now.ID] = true
		}
	}
	for i := range preview.Conflicts {
		c := &preview.Conflicts[i]
		c.Stays = stays[c.Now.ID]
	}
	return preview, nil
}

// sort puts the items in an order that doesn't depend on that of any map.
func (p *Planner) sort() {
	slices.SortFunc(p.order, func(a, b *item) int { return things.Order(&a.now, &b.now) })
}

// granted returns a thing's item, or nil if it has none or that is refused.
func (p *Planner) granted(id things.ID) *item {
	if it := p.items[id]; it != nil && !it.refused {
		return it
	}
	return nil
}

// actorAfter returns an actor as the plan leaves it, as far as that is known yet.
func (p *Planner) actorAfter(id things.ActorID) *things.Thing {
	if it := p.granted(things.OfActor(id)); it != nil {
		return &it.Target
	}
	return new(p.view.Actor(id))
}

// stands reports whether an actor is there, and has a design.
func (p *Planner) stands(actor *things.Thing) bool { return p.view.Live(actor).Stands() }

func (it *item) isActor() bool { return it.now.Kind == undo.Actor }

// returns reports whether the thing is to be there again, and goes whether it is to be there no more.
func (it *item) returns() bool { return !it.now.IsThere() && it.Target.IsThere() }
func (it *item) goes() bool    { return it.now.IsThere() && !it.Target.IsThere() }

// moves reports whether an actor that exists before and after goes to another level.
func (it *item) moves() bool {
	exists := func(t *things.Thing) bool { return t.HasRecord() || !t.IsMade() }
	return it.isActor() && exists(&it.now) && exists(&it.Target) && it.now.Level != it.Target.Level
}

// changesTable reports whether an instance goes to another component, or to that of another actor.
func (it *item) changesTable() bool { return it.now.ComponentID() != it.Target.ComponentID() }

// isStructural reports whether other things depend on the change.
func (it *item) isStructural() bool {
	return (it.isActor() || it.now.Kind == undo.Component) && (it.returns() || it.goes() || it.moves())
}
