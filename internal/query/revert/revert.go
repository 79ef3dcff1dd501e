// Package revert works out what returning a part of a world to an earlier moment would change.
//
// It compares two states, the moment's under today's design and the present, and reads no event. So it doesn't matter
// what has changed the part since, or how often. Each thing that differs, and is in the part then or now, is wished
// back. A cart that has left the part returns to it, and one that has come in goes back to where it was.
//
// A copy from another world is the same, once that world's part has been made a moment of this one (copy.go).
package revert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/things"
)

// Plan says what it takes to make a part of a world as it was. Both states are frozen, and have today's design.
// original is the moment under its own design, which has the areas as they were.
func Plan(
	now, then, original *world.World, designs *design.Library, part *events.Part, force bool,
) (*planner.Preview, error) {
	r := reverter{now: things.In(now), then: things.In(then), since: then.Seq}
	var err error
	if r.scope, err = newScope(part, r.now, r.then, things.In(original)); err != nil {
		return nil, err
	}
	r.scope.then = r.then
	differences := r.withoutEqualLists(r.differences(), designs)
	return planner.WithOutlook(force, func(force bool) (*planner.Preview, error) {
		p := planner.New(r.now, planner.Options{Force: force, IsRevert: true})
		for _, d := range differences {
			p.Wish(planner.Wish{Target: d.then, Since: r.since, Why: d.why, Optional: d.optional, MayNumber: r.wasRenamed(&d)})
		}
		preview, err := p.Plan()
		warnOfPlayers(preview, part, now, then)
		return preview, cmp.Or(err, r.then.Err())
	})
}

// warnOfPlayers warns of each of a part's players of whom neither state has a record.
func warnOfPlayers(preview *planner.Preview, part *events.Part, now, then *world.World) {
	for _, player := range part.Players {
		if !now.Players.Has(world.Name(player)) && !then.Players.Has(world.Name(player)) {
			preview.PassOver(1, "player %q has no record, now or at that moment; check the spelling", player)
		}
	}
}

// reverter finds what differs in one part.
type reverter struct {
	now, then *things.View
	scope     *scope
	since     uint64
	// brought holds why each actor is taken, with all that it holds, that isn't in the part by itself.
	brought map[things.ActorID]string
}

// difference is a thing that is to be as it was.
type difference struct {
	now, then things.Thing
	why       string
	optional  bool
}

// differences goes through the states again for as long as it finds that another actor has to come along.
func (r *reverter) differences() []difference {
	r.brought = map[things.ActorID]string{}
	actors := r.changedActors()
	for {
		r.bringFamilies(actors)
		known := len(r.brought)
		list := r.inScope()
		for i := range list {
			r.bringOwner(&list[i])
		}
		if len(r.brought) == known {
			return r.withComponents(list)
		}
	}
}

// changedActors lists the actors that differ, wherever they are.
func (r *reverter) changedActors() []difference {
	return r.differing(func(_ *things.View, t *things.Thing) bool { return t.Kind == undo.Actor })
}

// differing lists the things that differ, and that pass a test then or now.
func (r *reverter) differing(passes func(*things.View, *things.Thing) bool) (list []difference) {
	seen := map[things.ID]bool{}
	for site := range things.ChangedSites(r.then.World, r.now.World) {
		if !r.scope.mayHold(site) {
			continue
		}
		for _, view := range []*things.View{r.then, r.now} {
			thing, has := view.Recorded(site)
			if !has || seen[thing.ID] || !passes(view, &thing) {
				continue
			}
			seen[thing.ID] = true
			d := difference{now: r.now.Find(&thing), then: r.then.Find(&thing)}
			r.fitVisit(&d)
			r.fitRemoval(&d)
			r.fitID(&d)
			if !things.Same(&d.now, &d.then) {
				list = append(list, d)
			}
		}
	}
	return list
}

// wasRenamed reports whether an actor's name at the moment is now that of another which stood then too.
// Only an update does that, when it numbers namesakes (U9).
func (r *reverter) wasRenamed(d *difference) bool {
	if d.then.Kind != undo.Actor {
		return false
	}
	holder, isHeld := r.now.Recorded(d.then.Site)
	if !isHeld || !holder.IsSpawned() || holder.ID == d.then.ID {
		return false
	}
	site, stood := r.then.Where(holder.ID.Actor)
	return stood && site.Table.Actor != holder.Table.Actor
}

// fitVisit counts a trigger's firings in any two visits that are over as alike.
func (r *reverter) fitVisit(d *difference) {
	for _, trigger := range []*things.Thing{&d.now, &d.then} {
		if trigger.Trigger.Fired && trigger.Trigger.Visit != r.now.World.Level(trigger.Level).LastBuild {
			trigger.Trigger.Visit = world.PastVisit
		}
	}
}

// fitID lets an added instance stay without a skinned id that it can't have again. An update may have brought it
// together with another of that id, and of those only one keeps it through a repair (I11).
func (r *reverter) fitID(d *difference) {
	id := d.then.Record.Detail.SkinnedID()
	if id == nil || !d.then.IsAdded() || !d.now.HasRecord() || d.now.Record.Detail.SkinnedID() != nil {
		return
	}
	key, isTaken := r.now.World.Level(d.now.Level).Tables.At(d.now.Table).AddedWithID(*id)
	if !isTaken {
		return
	}
	bearer, _ := r.now.At(undo.InstanceSite(d.now.Level, d.now.Table, world.Added, key))
	twin := r.then.Find(&bearer)
	if had := twin.Record.Detail.SkinnedID(); had == nil || *had != *id || twin.ComponentID() != d.then.ComponentID() {
		return
	}
	detail := d.then.Record.Details()
	detail.SetID(0, false)
	d.then.Record.Detail = &detail
}

// fitRemoval keeps a removal from being dated in the future, after a load or a wipe has set the clock back.
func (r *reverter) fitRemoval(d *difference) {
	clock := r.now.World.Rules.ResetClock()
	now, _ := r.now.World.Clocks.Read(clock)
	then, _ := r.then.World.Clocks.Read(clock)
	record := &d.then.Record
	switch {
	case !record.Timed || then <= now || record.RemovedAt <= now:
	case d.now.Record.Timed:
		record.RemovedAt = d.now.Record.RemovedAt
	default:
		record.RemovedAt = now
	}
}

func (r *reverter) inScope() []difference {
	list := r.differing(func(view *things.View, t *things.Thing) bool {
		_, isBrought := r.brought[holderOf(t)]
		return isBrought || r.scope.holds(view, t)
	})
	for i := range list {
		d := &list[i]
		if !r.scope.holds(r.then, &d.then) && !r.scope.holds(r.now, &d.now) {
			d.why = r.brought[holderOf(&d.then)]
		}
	}
	return list
}

// holderOf returns the actor that a thing is, or belongs to.
func holderOf(t *things.Thing) things.ActorID {
	if t.Kind == undo.Actor {
		return t.ID.Actor
	}
	return t.Owner
}

// isDisplaced reports whether an actor isn't there as it was: it is gone, destroyed or in another level.
func (d *difference) isDisplaced() bool {
	return d.then.IsThere() && (!d.now.IsThere() || d.now.Level != d.then.Level)
}

// bringFamilies takes the actors that come, go or move with all that they hold, and those that return with their children.
func (r *reverter) bringFamilies(actors []difference) {
	children := map[things.ActorID][]*difference{}
	var queue []*difference
	for i := range actors {
		d := &actors[i]
		parent := r.then.Parent(&d.then)
		children[parent] = append(children[parent], d)
		_, isBrought := r.brought[d.then.ID.Actor]
		if isBrought || r.scope.holds(r.then, &d.then) || r.scope.holds(r.now, &d.now) {
			queue = append(queue, d)
		}
	}
	visited := map[*difference]bool{}
	for i := 0; i < len(queue); i++ {
		d := queue[i]
		if visited[d] || !d.isDisplaced() {
			continue
		}
		visited[d] = true
		id := d.then.ID.Actor
		if d.then.IsMade() || d.now.Level != d.then.Level {
			r.bring(id, "it belongs to %q", d.then.Table.Actor)
		}
		for _, child := range children[id] {
			if child.isDisplaced() || child.now.Owner != child.then.Owner && !child.now.Owner.IsActor() {
				r.bring(child.then.ID.Actor, "it belongs to %q", d.then.Table.Actor)
				queue = append(queue, child)
			}
		}
	}
}

func (r *reverter) bring(actor things.ActorID, format string, args ...any) {
	if _, has := r.brought[actor]; !has {
		r.brought[actor] = fmt.Sprintf(format, args...)
	}
}

// bringOwner takes the actor that a thing can't return without.
func (r *reverter) bringOwner(d *difference) {
	isDesignedTool := d.then.IsTool() && d.then.IsThere() && !d.now.IsThere()
	if !d.then.HasRecord() && !isDesignedTool || !d.then.Owner.IsActor() {
		return
	}
	owner := difference{now: r.now.Actor(d.then.Owner), then: r.then.Actor(d.then.Owner)}
	isNeeded := owner.isDisplaced()
	if d.then.Kind != undo.Actor { // It goes to wherever its actor is, and a destroyed one keeps its instances.
		isNeeded = isNeeded && !owner.now.IsThere() && (owner.now.IsMade() || d.then.IsTool() && d.then.IsThere())
	}
	if isNeeded {
		r.bring(d.then.Owner, "what returns to the part needs %q", owner.then.Table.Actor)
	}
}

// withComponents adds the end of each component that was added since, should the revert leave it empty.
func (r *reverter) withComponents(list []difference) []difference {
	seen := map[things.ID]bool{}
	for i := range list {
		seen[list[i].now.ID] = true
	}
	for _, d := range slices.Clone(list) {
		if d.now.Kind != undo.Instance || d.now.InPlay == nil || seen[d.now.ComponentID()] {
			continue
		}
		seen[d.now.ComponentID()] = true
		component, _ := r.now.At(undo.Site{Kind: undo.Component, Level: d.now.Level, Table: d.now.Table})
		if then := r.then.Find(&component); !then.HasRecord() {
			list = append(list, difference{now: component, then: then, why: "it is left empty", optional: true})
		}
	}
	return list
}
