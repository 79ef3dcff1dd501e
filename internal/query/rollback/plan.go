package rollback

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// planner makes one preview of a trace.
type planner struct {
	trace   *Trace
	w       *world.World
	force   bool
	preview Preview
	// standing holds the origins of the added instances that have a chain and stand now.
	standing map[uint64]bool
	// undone holds the oldest step that the plan undoes of each actor, by its site today.
	undone map[undo.Site]*step
	// crossed holds those of them of which it undoes a move.
	crossed map[undo.Site]bool
	// departures holds each actor's moves out of a level.
	departures map[undo.Site][]departure
}

// Plan says what undoing the picked events would do to the world as the trace
// has it now. With force, conflicts are still listed, but undone all the same.
func (t *Trace) Plan(force bool) (*Preview, error) {
	p := planner{trace: t, w: t.w, force: force, standing: map[uint64]bool{}, undone: map[undo.Site]*step{}}
	p.preview.Plan = undo.Plan{Through: t.w.Seq, Epoch: t.w.Epoch, Manifest: t.w.Manifest.Hash()}
	p.preview.Events = t.picked
	p.crossed = map[undo.Site]bool{}
	if err := p.indexDepartures(); err != nil {
		return nil, err
	}

	for name, level := range t.w.Levels.All() {
		p.planActors(string(name), level)
		p.planInstances(string(name), level)
	}
	if err := p.planErased(); err != nil {
		return nil, err
	}
	p.planValues()
	if err := p.carryPlayheads(); err != nil {
		return nil, err
	}
	p.placeActors()
	if err := p.settleAttachments(); err != nil {
		return nil, err
	}

	p.preview.sort()
	return &p.preview, nil
}

func (p *planner) planActors(name string, level *world.Level) {
	for actor, record := range level.Actors.All() {
		if newest := p.trace.written[record.Seq]; newest != nil && !record.IsAbsence() {
			p.plan(records.HoldingAt(p.w, undo.ActorSite(name, string(actor))), newest)
		}
	}
}

func (p *planner) planInstances(name string, level *world.Level) {
	for id, table := range level.Tables.All() {
		for _, list := range world.Lists {
			for key, record := range table.Records(list).All() {
				if newest := p.trace.written[record.Seq]; newest != nil {
					p.standing[record.Details().Origin] = true
					p.plan(records.HoldingAt(p.w, undo.InstanceSite(name, id, list, key)), newest)
				}
			}
		}
	}
}

// planErased plans for the things that have no record now. It must follow planInstances.
func (p *planner) planErased() error {
	for id := range p.trace.erased {
		newest := p.trace.lastErasure(id)
		hasReturned := id.origin != 0 && p.standing[id.origin]
		if newest == nil || hasReturned {
			continue
		}
		site, err := p.siteToday(newest)
		if err != nil {
			return err
		}
		// At an added instance's old key, a record is another instance's. Elsewhere it is the thing's own, and newer.
		now := records.HoldingAt(p.w, site)
		if site.IsAdded() || now.Seq() == 0 {
			p.plan(undo.Holding{Site: site}, newest)
		}
	}
	return nil
}

func (p *planner) planValues() {
	for site := range p.trace.values {
		now := records.HoldingAt(p.w, site)
		if newest := p.trace.lastValueStep(&now); newest != nil {
			p.plan(now, newest)
		}
	}
}

// chain is what a walk along a thing's steps finds.
type chain struct {
	// oldest is the first step that was picked.
	oldest *step
	// undone is the oldest step that can be undone, or nil if none can.
	undone *step
	// obstacle is the newest step that wasn't picked and still has an effect, or nil.
	obstacle *step
}

// walk goes from a thing's newest step to its oldest. now is what the thing holds.
func walk(now *undo.Holding, newest *step) (c chain) {
	for s := newest; s != nil; s = s.previous {
		c.oldest = s
		switch {
		case s.picked:
			if c.obstacle == nil {
				c.undone = s
			}
		case c.undone == nil && s.previous.picked && records.Same(now, &s.before):
			// The thing is as a picked step left it. What came since has cancelled out, as an undone rollback does.
			c.obstacle = nil
		case c.obstacle == nil:
			c.obstacle = s
		}
	}
	return c
}

// reach returns what the thing holds once all that can be is undone.
func (c *chain) reach(now *undo.Holding) *undo.Holding {
	if c.undone == nil {
		return now
	}
	return &c.undone.before
}

// plan adds one thing's change, its conflict, or both.
func (p *planner) plan(now undo.Holding, newest *step) {
	c := walk(&now, newest)
	if c.obstacle == nil && now.IsSpawned() && c.reach(&now).Actor == nil {
		// The actor would go, and take with it whatever others have put into it.
		c.obstacle = p.othersWriteIn(now.Site)
		if c.obstacle != nil {
			c.undone = nil
		}
	}
	if c.obstacle != nil && !records.Same(c.reach(&now), &c.oldest.before) {
		p.preview.Conflicts = append(p.preview.Conflicts, Conflict{
			Change: undo.Change{Now: now, Target: c.oldest.before},
			Seq:    c.obstacle.seq, Player: c.obstacle.player, Type: c.obstacle.kind,
		})
		if p.force {
			c.undone = c.oldest
		}
	}
	crossed := crosses(newest, c.undone)
	if crossed || !records.Same(&now, c.reach(&now)) {
		p.change(now, c.undone.before, newest)
		if now.Kind == undo.Actor {
			p.undone[now.Site] = c.undone
			p.crossed[now.Site] = crossed
		}
	}
}

// othersWriteIn returns a write to one of an actor's instances that wasn't picked, or nil.
func (p *planner) othersWriteIn(actor undo.Site) *step {
	for _, held := range contentsOf(p.w, actor) {
		s := p.trace.written[held.Seq()]
		if s == nil { // No picked event touched the instance, so the trace knows only its seq.
			return &step{seq: held.Seq()}
		}
		if !s.picked {
			return s
		}
	}
	return nil
}

// change plans a thing's return to an earlier holding. An actor brings along what went with it in its newest step.
func (p *planner) change(now, target undo.Holding, newest *step) {
	// The thing may have been renamed. An added instance also goes back to its earlier place, and so its earlier key.
	if target.IsAdded() {
		target.Level = now.Level
		target.Table = now.Table
	} else {
		target.Site = now.Site
	}
	actorRemains := target.Actor != nil || now.Actor != nil && !now.IsSpawned()
	if actorRemains {
		target.Tools = records.Recarried(newest.before.Tools, newest.before.Table.Actor, target.Table.Actor)
		for _, held := range newest.contents {
			p.bringAlong(held, target.Site)
		}
	}
	p.preview.Changes = append(p.preview.Changes, undo.Change{Now: now, Target: target})
}

// bringAlong plans the return of an instance that went with its actor, less the picked writes that it ended on.
func (p *planner) bringAlong(held undo.Holding, actor undo.Site) {
	gone := undo.Holding{Site: held.Site}
	for s := p.trace.written[held.Seq()]; s != nil && s.picked; s = s.previous {
		held = s.before
	}
	// An update may have given the actor another level or name.
	for _, site := range []*undo.Site{&gone.Site, &held.Site} {
		site.Level = actor.Level
		site.Table.Actor = actor.Table.Actor
	}
	if held.InPlay != nil {
		held.InPlay = proto.CloneOf(held.InPlay)
		held.InPlay.Actor = actor.Table.Actor
	}
	if held.Seq() != 0 {
		p.preview.Changes = append(p.preview.Changes, undo.Change{Now: gone, Target: held})
	}
}
