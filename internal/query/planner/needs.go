package planner

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// bringChildren has what play has attached to an actor go along with it, unless that has a wish of its own (M1).
func (p *Planner) bringChildren() {
	for i := 0; i < len(p.order); i++ { //nolint:intrange // The list grows meanwhile.
		parent := p.order[i]
		if !parent.moves() || !parent.Target.IsThere() {
			continue
		}
		for _, child := range p.view.Attached(parent.now.Site) {
			if child.Kind == undo.Actor && p.stands(&child) && p.items[child.ID] == nil {
				p.bringChild(parent, &child)
			}
		}
	}
}

func (p *Planner) bringChild(parent *item, child *things.Thing) {
	lead := &events.ActorMoved{At: p.view.Live(&parent.now).At()}
	if parent.ShiftsChildren {
		lead.To = p.view.Live(&parent.Target).At()
	}
	live := p.view.Live(child)
	move := records.MoveAlong(live, child.Level, lead)
	target := *p.view.OnClockOf(parent.Target.Level, child)
	target.Level = parent.Target.Level
	target.Owner = parent.Target.ID.Actor
	state := target.EditActor()
	state.Parent = &move.Parent
	state.At = move.To
	if world.SamePlace(move.To, live.Described().GetAt()) {
		state.At = nil
	}
	it := p.add(Wish{Target: target, Why: "it goes with its parent", ShiftsChildren: parent.ShiftsChildren})
	parent.dependants = append(parent.dependants, it)
}

// addConsequences adds what can't stay as it is, once the wishes that are granted come true.
func (p *Planner) addConsequences() {
	for _, it := range slices.Clone(p.order) {
		switch {
		case it.refused:
		case it.isActor():
			p.clearWay(it)
			p.letGo(it)
		case it.now.Kind == undo.Component && it.goes():
			p.endAll(it, p.view.InTable(it.now.Level, it.now.Table), "its component goes")
		case it.now.Kind == undo.Instance && it.Target.HasRecord() && it.Target.InPlay != nil:
			p.bringComponent(it)
		}
	}
}

// clearWay ends the unmatched records that an earlier actor has left under the name at which one arrives.
func (p *Planner) clearWay(it *item) {
	if it.moves() || it.Target.IsSpawned() && !it.now.HasRecord() {
		p.endAll(it, p.view.Contents(it.Target.Site), "another actor takes the name that it is kept under")
	}
}

// letGo deals with what an actor holds, if it goes or leaves that behind (C1, C3).
func (p *Planner) letGo(it *item) {
	if it.goes() && it.now.IsSpawned() {
		p.endAll(it, p.view.Contents(it.now.Site), "its actor goes")
	}
	if !it.goes() && !it.moves() {
		return
	}
	if it.goes() && it.moves() { // What the design has given it would travel, and stand there without it.
		p.endAll(it, p.toolsLeftOn(it), "its actor goes")
	}
	for _, attached := range p.view.Attached(it.now.Site) {
		switch {
		case attached.Kind == undo.Actor:
			if p.granted(attached.ID) == nil {
				p.join(it, p.replace(Wish{Target: attached})) // It is detached as its change is written.
			}
		case it.goes():
			p.endAll(it, []things.Thing{attached}, "its actor goes")
		}
	}
}

// endAll ends those of some things that would stay with the actor that has them now.
func (p *Planner) endAll(cause *item, list []things.Thing, why string) {
	for i := range list {
		thing := &list[i]
		isOwn := cause.isActor() && thing.Owner == cause.now.ID.Actor
		if owner := p.granted(things.OfActor(thing.Owner)); !isOwn && owner != nil && owner.isStructural() && owner != cause {
			continue // It leaves with its own actor.
		}
		it := p.granted(thing.ID)
		if it == nil || it.Target.HasRecord() && it.Target.Owner == thing.Owner && it.Target.Table == thing.Table {
			it = p.replace(Wish{Target: p.ended(thing), Why: why})
		}
		p.join(cause, it)
	}
}

// ended returns a thing without a record or, for a tool of the design whose carrier goes, as removed.
func (p *Planner) ended(thing *things.Thing) things.Thing {
	blank := thing.Blank()
	if !thing.IsTool() {
		return blank
	}
	if _, isDesigned := p.view.DesignedTool(thing); isDesigned {
		blank.Area.Removed = thing.Kind == undo.Area
		blank.Trigger.Removed = thing.Kind == undo.Trigger
		blank.SetSeq(thing.Seq())
	}
	return blank
}

// replace is add for a wish that beats any other of its thing.
func (p *Planner) replace(wish Wish) *item {
	it := p.add(wish)
	it.Wish = wish
	it.refused = false
	return it
}

// bringComponent makes the component of an instance that returns, if that was added in play and is gone.
func (p *Planner) bringComponent(instance *item) {
	target := &instance.Target
	component := things.Thing{ID: target.ComponentID(), Owner: target.Owner}
	component.Site = undo.Site{Kind: undo.Component, Level: target.Level, Table: target.Table}
	component.InPlay = target.InPlay
	it := p.granted(component.ID)
	staysAway := it == nil || !it.Target.HasRecord() // Picked events may have both made and ended it.
	if now := p.view.Find(&component); staysAway && !now.HasRecord() {
		if it != nil {
			p.Left(it.Undoes)
		}
		it = p.replace(Wish{Target: component, Why: "an instance that returns needs it"})
	}
	if it != nil && it.returns() {
		p.join(it, instance)
	}
}

// join puts two items in one group.
func (p *Planner) join(a, b *item) {
	if a, b = a.first(), b.first(); a != b {
		b.leader = a
	}
}

// first returns the item that stands for its group.
func (it *item) first() *item {
	first := it
	for first.leader != nil {
		first = first.leader
	}
	for it != first { // The next search is shorter.
		next := it.leader
		it.leader = first
		it = next
	}
	return first
}
