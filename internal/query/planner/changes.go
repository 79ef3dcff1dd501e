package planner

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// writeChanges turns the wishes that are granted into changes of records.
func (p *Planner) writeChanges() {
	var written []*item
	for _, it := range p.order {
		if it.refused {
			continue
		}
		change := undo.Change{Now: p.recordNow(it), Target: p.recordAfter(it), Undoes: it.Undoes}
		if !it.moves() && things.Same(&it.now, &it.Target) {
			p.Cancelled(it.Undoes)
			continue
		}
		change.Anchor = p.anchor(it)
		p.tie(it)
		p.preview.Changes = append(p.preview.Changes, change)
		p.preview.changed = append(p.preview.changed, changed{it.now, it.Target, it.Why})
		written = append(written, it)
	}
	p.tieTrades(written)
	p.numberGroups(written)
}

// tieTrades has a plan that changes a number in a player's record change all numbers or none.
// Else a late write to a thief's record would let the chest have its gold back, and the thief keep it.
func (p *Planner) tieTrades(written []*item) {
	isPurse := func(it *item) bool { return it.now.Kind == undo.Player && p.changesNumber(it) }
	purse := slices.IndexFunc(written, isPurse)
	if purse < 0 {
		return
	}
	for _, it := range written {
		if p.changesNumber(it) {
			p.join(written[purse], it)
		}
	}
}

func (p *Planner) changesNumber(it *item) bool {
	return slices.ContainsFunc(things.Compare(&it.now, &it.Target).Differing(), func(part things.Part) bool {
		_, isNumber := p.view.Number(&it.Target, part.Name)
		return part.IsValue() && isNumber
	})
}

// recordNow returns the record that a thing has. One that is gone counts as being where it returns to.
func (p *Planner) recordNow(it *item) undo.Holding {
	if it.now.HasRecord() || !it.now.IsMade() && it.now.ID.Actor.Origin == 0 && !it.now.IsTool() {
		return it.rawNow(p.view.World)
	}
	site := p.recordAfter(it).Site
	if owner, stands := p.view.Where(it.Target.Owner); stands && !it.isActor() && it.Target.Owner.IsActor() {
		site.Level = owner.Level
	}
	it.now.Site = site
	return undo.Holding{Site: site}
}

// rawNow returns the present record as the world has it, which for a tool that travels isn't how it reads.
func (it *item) rawNow(w *world.World) undo.Holding {
	if !it.now.HasRecord() {
		return undo.Holding{Site: it.now.Site}
	}
	return records.HoldingAt(w, it.now.Site)
}

// recordAfter returns the record that a thing is to have, at the site that it has once the actors have moved.
func (p *Planner) recordAfter(it *item) undo.Holding {
	target := &it.Target
	switch {
	case it.isActor():
		p.fitActor(it)
	case target.IsTool():
		return p.toolRecord(it)
	case !target.HasRecord() && it.now.HasRecord():
		target.Site = it.now.Site
	case target.Owner.IsActor():
		owner := p.actorAfter(target.Owner)
		target.Level = owner.Level
		target.Table.Actor = owner.Table.Actor
	}
	return target.Holding
}

// fitActor gives an actor's target the names that hold afterwards: its own, its home's and its parent's.
func (p *Planner) fitActor(it *item) {
	target := &it.Target
	if it.now.HasRecord() {
		target.Table.Actor = it.now.Table.Actor
	}
	if !target.HasRecord() {
		if target.IsMade() {
			target.Site = it.now.Site
		}
		return
	}
	state := target.EditActor()
	state.Actor = target.Table.Actor
	state.Home = ""
	if home := target.ID.Actor.Home; home != target.Level {
		state.Home = home
	}
	if target.Actor.Identity(target.Level) != target.ID.Actor.Origin {
		target.Actor.Origin = target.ID.Actor.Origin
	}
	if target.Owner.IsActor() {
		p.fitParent(it, state)
	}
	if !target.Actor.Differs() {
		target.Actor = nil
	}
}

// fitParent leaves an actor without its parent if that is gone or elsewhere (C3).
func (p *Planner) fitParent(it *item, state *events.ActorState) {
	parent := p.actorAfter(it.Target.Owner)
	name := parent.Table.Actor
	if standing, ok := p.view.Where(it.Target.Owner); ok {
		name = standing.Table.Actor
	}
	if !p.stands(parent) || parent.Level != it.Target.Level {
		it.Why = fmt.Sprintf("it is detached, since its parent %q is gone or in another level", state.GetParent())
		it.Target.Owner = things.ActorID{}
		name = ""
	}
	records.SetParent(state, p.view.Live(&it.Target).Described(), name)
}

// toolRecord returns an area's or a trigger's target as a world holds it, in the level that its carrier ends in (M2).
func (p *Planner) toolRecord(it *item) undo.Holding {
	tool := it.Target
	if tool.Trigger.Fired && tool.Trigger.Visit != p.view.World.Level(tool.Level).LastBuild {
		tool.Trigger.Visit = world.PastVisit
	}
	if !tool.Owner.IsActor() {
		return tool.Holding
	}
	carrier := p.actorAfter(tool.Owner)
	designed, isDesigned := p.view.DesignedTool(&tool)
	home := tool.Owner.Home
	switch {
	case tool.IsPlacedTool():
		if live := p.view.Live(carrier); len(live.At()) > 0 {
			tool.CarriedTo(live.Pose())
		}
		tool.SetPlaced(tool.Placed(), carrier.Table.Actor)
	case !isDesigned && !tool.HasRecord(), isDesigned && !tool.IsThere() && it.now.Level != home && it.now.IsThere():
		return undo.Holding{Site: it.now.Site}
	case !isDesigned, !tool.IsThere(), carrier.Level == home,
		it.now.Level == home && it.now.IsThere() && p.isAway(tool.Owner):
		tool.Level = home // It doesn't travel.
		return tool.Holding
	default:
		tool.SetPlaced(designed, carrier.Table.Actor)
		tool.SetSeq(max(tool.Seq(), 1))
	}
	tool.Level = carrier.Level
	return tool.Holding
}

func (p *Planner) isAway(placed things.ActorID) bool {
	site, _ := p.view.Where(placed)
	return site.Level != placed.Home
}

// anchor returns the actor that must still be as the plan found it, for a thing to be put in or on it.
func (p *Planner) anchor(it *item) undo.Anchor {
	owner, stands := p.view.Where(it.Target.Owner)
	if !stands || !it.Target.Owner.IsActor() {
		return undo.Anchor{}
	}
	return undo.AnchorIn(p.view.World, owner.Level, owner.Table.Actor)
}

// tie puts an item in one group with those that it can't do without.
func (p *Planner) tie(it *item) {
	for _, other := range it.waitsFor {
		p.join(other, it)
	}
	if needed := p.granted(it.Needs); needed != nil {
		p.join(needed, it)
	}
	for _, id := range []things.ActorID{it.now.Owner, it.Target.Owner} {
		if owner := p.granted(things.OfActor(id)); owner != nil && owner.isStructural() {
			p.join(owner, it)
		}
	}
}

// numberGroups takes the items of the plan's changes, in the same order.
func (p *Planner) numberGroups(written []*item) {
	numbers := map[*item]uint32{}
	for _, it := range written {
		first := it.first()
		if numbers[first] == 0 && (first != it || it.isStructural()) {
			numbers[first] = uint32(len(numbers) + 1)
		}
	}
	for i, it := range written {
		p.preview.Changes[i].Group = numbers[it.first()]
	}
}
