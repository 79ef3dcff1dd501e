package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/query/things"
)

// nameObstacle finds a name that a wish needs and can't have. claims holds the sites that earlier wishes have taken.
func (p *Planner) nameObstacle(it *item, claims map[undo.Site]*item) *obstacle {
	o := p.takenName(it, claims)
	if o == nil || !p.canNumber(it) {
		return o
	}
	if !it.MayNumber && !p.options.Force {
		return o
	}
	if p.isBackByNumber(it) {
		it.refused = true
		return nil
	}
	if !it.MayNumber {
		p.override(it, o)
	}
	name := cmp.Or(it.Target.Value.Name, it.Target.Table.Actor)
	for number := 2; o != nil; number++ {
		rename(&it.Target, records.Numbered(name, number))
		o = p.takenName(it, claims)
	}
	it.Why = fmt.Sprintf("the name %q is taken", name)
	return nil
}

// isBackByNumber reports whether an earlier repair has brought an area or a trigger back already. Those have no origin.
func (p *Planner) isBackByNumber(it *item) bool {
	twin := it.Target
	for number := 2; twin.IsTool(); number++ {
		rename(&twin, records.Numbered(it.Target.Value.Name, number))
		holder, isHeld := p.holder(p.toolRecord(&item{Wish: Wish{Target: twin}}).Site)
		if !isHeld {
			break
		}
		if holder.Owner == twin.Owner && p.granted(holder.ID) == nil && things.Same(&holder, &twin) {
			return true
		}
	}
	return false
}

// canNumber reports whether a thing that play made returns, and so may have any name.
func (p *Planner) canNumber(it *item) bool {
	return it.isPlacedAnew() || it.isActor() && it.Target.IsSpawned() && !it.now.HasRecord()
}

func rename(thing *things.Thing, name string) {
	if thing.IsTool() {
		thing.Value.Name = name
		thing.SetPlaced(thing.Placed(), thing.Placed().GetActor())
	} else {
		thing.Table.Actor = name
	}
}

func (p *Planner) takenName(it *item, claims map[undo.Site]*item) *obstacle {
	sites := p.sitesNeeded(it)
	for _, site := range sites {
		holder, isHeld := p.holder(site)
		claimant := claims[site]
		if claimant != nil && claimant != it || isHeld && !p.yieldsName(it, &holder) {
			o := because("%s has another %s %q now; rename or remove that one first",
				site.Level, kindNames[site.Kind], cmp.Or(site.Value.Name, site.Table.Actor))
			if origin := holder.ID.Actor.Origin; site.Kind == undo.Actor && origin != 0 && origin <= p.view.World.Seq {
				o.cause = p.maker(origin)
			}
			return o
		}
	}
	for _, site := range sites {
		claims[site] = it
	}
	return nil
}

var kindNames = map[undo.Kind]string{undo.Actor: "actor", undo.Area: "area", undo.Trigger: "trigger"}

// sitesNeeded lists those that a wish takes, and that its thing doesn't have yet.
func (p *Planner) sitesNeeded(it *item) []undo.Site {
	target := &it.Target
	switch {
	case it.moves():
		sites := append(p.carriedSites(it), target.Site)
		if !it.now.HasRecord() { // It leaves an absence.
			sites = append(sites, it.now.Site)
		}
		return sites
	case it.isActor() && target.HasRecord() && !it.now.HasRecord():
		return []undo.Site{target.Site}
	case target.IsTool():
		if record := p.toolRecord(it); record.HasRecord() {
			return []undo.Site{record.Site}
		}
	}
	return nil
}

// carriedSites lists where the areas and triggers go that move with an actor, and have no wish of their own.
func (p *Planner) carriedSites(it *item) (sites []undo.Site) {
	for _, tool := range p.toolsLeftOn(it) {
		sites = append(sites, undo.ToolSite(tool.Kind, it.Target.Level, tool.Value.Name))
	}
	return sites
}

// toolsLeftOn lists, in order, the areas and triggers that an actor carries, and that have no wish of their own.
func (p *Planner) toolsLeftOn(it *item) (tools []things.Thing) {
	attached, err := p.view.World.AttachedTo(it.now.Level, it.now.Table.Actor)
	p.view.Check(err)
	for kind, names := range map[undo.Kind][]string{undo.Area: attached.Areas, undo.Trigger: attached.Triggers} {
		for _, name := range names {
			tool, _ := p.view.At(undo.ToolSite(kind, it.now.Level, name))
			if tool.IsThere() && p.granted(tool.ID) == nil {
				tools = append(tools, tool)
			}
		}
	}
	slices.SortFunc(tools, func(a, b things.Thing) int { return things.Order(&a, &b) })
	return tools
}

// holder returns the thing that has a name now, and reports whether there is one.
func (p *Planner) holder(site undo.Site) (things.Thing, bool) {
	holder, isThing := p.view.At(site)
	if site.Kind == undo.Actor {
		return holder, holder.HasRecord() || p.view.Live(&holder).Design != nil
	}
	_, isDesigned := p.view.DesignedTool(&holder)
	return holder, isThing && (holder.HasRecord() || isDesigned)
}

// yieldsName reports whether a thing lets a wish have its name: since it is the wish's own, or since it leaves.
func (p *Planner) yieldsName(it *item, holder *things.Thing) bool {
	other := p.granted(holder.ID)
	isCarried := it.moves() && holder.IsTool() && holder.Owner == it.now.ID.Actor
	switch {
	case holder.ID == it.now.ID || isCarried:
		return true
	case holder.Kind == undo.Actor:
		isDesigned := !holder.Actor.IsUndesigned() && (holder.Actor.IsAbsence() || p.view.Live(holder).Design != nil)
		return !isDesigned && other != nil && (!other.Target.HasRecord() || other.moves()) && p.waitFor(it, other)
	}
	if carrier := p.granted(things.OfActor(holder.Owner)); carrier != nil && holder.IsThere() {
		if carrier.moves() || carrier.goes() && holder.IsPlacedTool() {
			return p.waitFor(it, carrier)
		}
	}
	if other != nil && it.moves() && !holder.IsThere() && !other.Target.HasRecord() {
		other.refused = true // What arrives stands in for the designed one again, as it did before it left (M2).
		p.Cancelled(other.Undoes)
		return true
	}
	after := holder
	if other != nil {
		after = &other.Target
		p.waitFor(it, other)
	}
	// Play may place an area or a trigger over a designed one, but not move one there (A1, M3).
	_, isDesigned := p.view.DesignedTool(after)
	return !after.HasRecord() && (!it.moves() || !isDesigned) || it.moves() && !holder.IsThere() && !after.IsThere()
}

// waitFor notes that a wish needs another to be met first. It reports false if the two would wait for each other.
func (p *Planner) waitFor(it, other *item) bool {
	if it.moves() && other.awaits(it) {
		return false
	}
	it.waitsFor = append(it.waitsFor, other)
	return true
}

// awaits reports whether a move can only be made after another.
func (it *item) awaits(other *item) bool {
	return it == other || it.moves() && slices.ContainsFunc(it.waitsFor, func(next *item) bool { return next.awaits(other) })
}

// isHeldAfter reports whether play has brought another actor under a placed one's name, and the plan leaves it so.
func (p *Planner) isHeldAfter(placed *things.Thing) bool {
	holder, _ := p.view.At(placed.Site)
	if holder.ID == placed.ID {
		return false
	}
	after := p.actorAfter(holder.ID.Actor)
	return after.HasRecord() && after.Site == placed.Site
}
