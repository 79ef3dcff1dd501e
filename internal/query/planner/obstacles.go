package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// obstacle is why a wish can't be met.
type obstacle struct {
	why   string
	cause Cause
}

func because(format string, args ...any) *obstacle {
	return &obstacle{why: fmt.Sprintf(format, args...)}
}

func belongingTo(actor string) *obstacle {
	return because("it belongs to %q, which is left alone", actor)
}

// refuseBlocked refuses wishes until all that are left can be met. One refusal may bring
// about another, as when a name isn't freed after all.
func (p *Planner) refuseBlocked() {
	p.noteDependants()
	p.noteReturning()
	for again := true; again; {
		again = false
		claims := map[undo.Site]*item{}
		for _, it := range p.order {
			if it.refused {
				continue
			}
			if o := p.obstacleOf(it, claims); o != nil {
				p.refuse(it, o)
				again = true
			}
		}
	}
}

// noteDependants has all that returns with an actor stay away with it.
func (p *Planner) noteDependants() {
	for _, it := range p.order {
		owner := p.items[things.OfActor(it.Target.Owner)]
		if it.isActor() {
			owner = p.items[things.OfActor(p.view.Parent(&it.Target))]
		}
		arrives := it.returns() || it.moves() || it.isPlacedAnew()
		if owner != nil && arrives && (owner.returns() || owner.moves() && it.isActor()) {
			owner.dependants = append(owner.dependants, it)
		}
	}
}

func (p *Planner) noteReturning() {
	p.returning = map[things.ID][]*item{}
	for _, it := range p.order {
		if it.now.Kind == undo.Instance && it.returns() && it.Target.InPlay != nil {
			id := it.Target.ComponentID()
			p.returning[id] = append(p.returning[id], it)
		}
	}
}

// neededObstacle finds an instance that returns to a component which is to go, and would be unmatched without it.
func (p *Planner) neededObstacle(it *item) *obstacle {
	isGranted := func(instance *item) bool { return !instance.refused }
	if !it.goes() || !slices.ContainsFunc(p.returning[it.now.ID], isGranted) {
		return nil
	}
	if owner := p.actorAfter(it.now.Owner); owner.IsMade() && !owner.HasRecord() { // Both go with their actor.
		return nil
	}
	return because("an instance that returns needs it")
}

// isPlacedAnew reports whether an area or a trigger of play's returns.
func (it *item) isPlacedAnew() bool { return it.Target.IsPlacedTool() && !it.now.IsPlacedTool() }

func (p *Planner) refuse(it *item, o *obstacle) {
	it.refused = true
	p.Left(it.Undoes)
	if it.goes() {
		p.Keep(&it.now)
	}
	if !it.Optional {
		p.Conflict(Conflict{Now: it.now, Target: it.Target, Why: o.why, Cause: o.cause, Stays: true})
	}
	for _, dependant := range it.dependants {
		if !dependant.refused {
			p.refuse(dependant, belongingTo(it.Target.Table.Actor))
		}
	}
}

// obstacleOf returns nil if nothing is in a wish's way, or if force overrides what is.
func (p *Planner) obstacleOf(it *item, claims map[undo.Site]*item) *obstacle {
	it.waitsFor = nil
	if needed := p.items[it.Needs]; needed != nil && needed.refused {
		return because("%s is left alone, which this goes with", needed.now.Describe())
	}
	if o := cmp.Or(p.keptObstacle(it), p.ownerObstacle(it), p.neededObstacle(it)); o != nil {
		return o
	}
	if o := p.nameObstacle(it, claims); o != nil {
		return o
	}
	if o := cmp.Or(p.uidObstacle(it, claims), sizeObstacle(&it.Target)); o != nil {
		return o
	}
	o := cmp.Or(p.contentsObstacle(it), p.carriedObstacle(it), p.placeObstacle(it))
	if o != nil && p.options.Force {
		p.override(it, o)
		return nil
	}
	return o
}

func (p *Planner) override(it *item, o *obstacle) {
	if !it.overridden && !it.Optional {
		p.Conflict(Conflict{Now: it.now, Target: it.Target, Why: o.why, Cause: o.cause})
	}
	it.overridden = true
}

// keptObstacle finds what would have gone with an actor that stays.
func (p *Planner) keptObstacle(it *item) *obstacle {
	owner := it.now.Owner
	if it.isActor() {
		owner = p.view.Parent(&it.now)
	}
	name, isKept := p.kept[owner]
	isContent := !it.isActor() && !it.now.IsTool() && owner.Origin != 0
	ends := it.goes() || it.now.IsPlacedTool() && !it.Target.IsPlacedTool()
	if !isKept || !ends && !isContent {
		return nil
	}
	return belongingTo(name)
}

// ownerObstacle finds a thing that would be without the actor that it needs.
func (p *Planner) ownerObstacle(it *item) *obstacle {
	target := &it.Target
	if !target.HasRecord() && !target.IsTool() || !target.Owner.IsActor() {
		return nil
	}
	owner := p.actorAfter(target.Owner)
	switch {
	case it.isActor():
		return p.parentObstacle(it, owner)
	case target.IsTool():
		record := p.toolRecord(it)
		needsCarrier := record.IsPlacedTool() && (p.view.World.Rules.SavesActors() || owner.IsMade())
		if needsCarrier && !p.stands(owner) {
			return p.without(target.Owner, "the actor that carried it")
		}
		return nil
	case owner.IsMade() && !owner.HasRecord():
		return p.without(target.Owner, "its actor")
	case !owner.IsMade() && p.isHeldAfter(owner):
		return because("its actor's name is another actor's now")
	default:
		return nil
	}
}

// without is the obstacle of an actor that is gone, and that the plan doesn't bring back.
func (p *Planner) without(actor things.ActorID, role string) *obstacle {
	if it := p.items[things.OfActor(actor)]; it != nil && it.refused {
		return belongingTo(it.Target.Table.Actor)
	}
	return because("%s is gone; revert that one", role)
}

func (p *Planner) parentObstacle(it *item, parent *things.Thing) *obstacle {
	if it.moves() && it.now.Owner == it.Target.Owner && parent.Level == it.now.Level {
		return because("its parent %q stays in %s", parent.Table.Actor, parent.Level)
	}
	if it.now.Owner == it.Target.Owner || !it.now.IsThere() {
		return nil
	}
	seen := map[things.ActorID]bool{}
	for id := it.Target.Owner; id.IsActor() && !seen[id]; id = p.view.Parent(p.actorAfter(id)) {
		if id == it.Target.ID.Actor {
			return because("it would be its own ancestor through %q; detach that one first", parent.Table.Actor)
		}
		seen[id] = true
	}
	return nil
}

// contentsObstacle finds someone else's record in an actor or a component that is to go.
func (p *Planner) contentsObstacle(it *item) *obstacle {
	if !it.goes() || !it.now.IsMade() || p.options.IsRevert && !it.Optional {
		return nil
	}
	var contents []things.Thing
	switch it.now.Kind {
	case undo.Actor:
		contents = p.view.Contents(it.now.Site)
	case undo.Component:
		contents = p.view.InTable(it.now.Level, it.now.Table)
	default:
	}
	for i := range contents {
		other := p.granted(contents[i].ID)
		leaves := other != nil && (!other.Target.HasRecord() || other.changesTable())
		if contents[i].Kind == undo.Instance && !leaves {
			return &obstacle{why: "it holds what others have put there", cause: p.maker(contents[i].Seq())}
		}
	}
	return nil
}

// carriedObstacle finds an area or a trigger that is in conflict, and would go with its carrier.
func (p *Planner) carriedObstacle(it *item) *obstacle {
	if len(p.keptTools) == 0 || !it.isActor() || !it.goes() {
		return nil
	}
	for _, tool := range p.view.Attached(it.now.Site) {
		if p.keptTools[tool.ID] {
			return because("it carries %s, which is left alone", tool.Describe())
		}
	}
	return nil
}

func (p *Planner) maker(seq uint64) Cause {
	if seq > p.view.World.Seq { // The origin of what a fork began with is no seq.
		return Cause{}
	}
	cause := p.options.Makers[seq]
	cause.Seq = seq
	return cause
}

// uidObstacle finds another instance that has taken the uid of one that returns (I15).
func (p *Planner) uidObstacle(it *item, claims map[undo.Site]*item) *obstacle {
	uid := it.Target.Record.Details().UID
	if uid == "" || !it.returns() && !it.changesTable() && uid == it.now.Record.Details().UID {
		return nil
	}
	// A copy can bring the instances of two cells into one.
	claim := undo.Site{Kind: undo.Instance, Level: it.Target.Level, Table: it.Target.Table, Value: world.ParameterID{Name: uid}}
	claim.Table.Mesh = ""
	if rival := claims[claim]; rival != nil && rival.Target.Owner == it.Target.Owner {
		return because("another instance that arrives has the uid %q too", uid)
	}
	claims[claim] = it
	owner, stands := p.view.Where(it.Target.Owner)
	if !stands {
		return nil
	}
	for id, table := range p.view.World.Level(owner.Level).TablesOf(owner.Table.Actor, it.Target.Table.Component) {
		key, has := table.AddedWithUID(uid)
		if !has {
			continue
		}
		bearer, _ := p.view.At(undo.InstanceSite(owner.Level, id, world.Added, key))
		other := p.granted(bearer.ID)
		if other == it || bearer.Owner != it.Target.Owner {
			continue
		}
		if other == nil || !other.changesTable() && other.Target.Record.Details().UID == uid {
			o := because("another instance has the uid %q now; remove that one first", uid)
			o.cause = p.maker(bearer.ID.Origin)
			return o
		}
		it.waitsFor = append(it.waitsFor, other)
	}
	return nil
}

// sizeObstacle finds a record whose earlier parts don't fit beside its later ones.
func sizeObstacle(target *things.Thing) *obstacle {
	var fits bool
	switch {
	case target.Actor != nil:
		state := target.Actor.State
		fits = len(state.Values) <= events.MaxActorValues && state.SizeVT() < events.MaxEventBytes
	case target.Player != nil:
		state := target.Player
		fits = len(state.Values) <= events.MaxActorValues && state.SizeVT() <= events.MaxPlayerBytes &&
			len(state.GameRecords) <= events.MaxPlayerGameRecords
	default:
		fits = len(target.Record.Details().Values) <= events.MaxInstanceValues
	}
	if fits {
		return nil
	}
	return because("its earlier values have no room beside its later ones; drop some of those first")
}
