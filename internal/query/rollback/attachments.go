package rollback

import (
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// settleAttachments fits the planned actors to the world that they return to. Each gets its
// parent under today's name, or none if that is gone (C3), and what follows it comes along (A15).
func (p *planner) settleAttachments() error {
	targets := map[undo.Site]*world.Actor{}
	for i := range p.preview.Changes {
		if change := &p.preview.Changes[i]; change.Now.Kind == undo.Actor {
			targets[change.Target.Site] = change.Target.Actor
		}
	}
	for i := range p.preview.Changes {
		change := &p.preview.Changes[i]
		if _, taken := targets[change.Now.Site]; change.Moves() && !taken {
			targets[change.Now.Site] = world.Absence(0, change.Now.Table.Actor, change.Target.Level)
		}
	}
	for i := range p.preview.Changes {
		if change := &p.preview.Changes[i]; change.Now.Kind == undo.Actor {
			if err := p.settle(change, targets); err != nil {
				return err
			}
		}
	}
	// An actor may have differed in nothing but a parent that it can't have back.
	p.preview.Changes = slices.DeleteFunc(p.preview.Changes, func(change undo.Change) bool {
		return change.Now.Kind == undo.Actor && !change.Moves() && records.Same(&change.Now, &change.Target)
	})
	return nil
}

func (p *planner) settle(change *undo.Change, targets map[undo.Site]*world.Actor) error {
	target := &change.Target
	actor, err := p.w.ActorWith(target.Level, target.Table.Actor, target.Actor)
	if err != nil {
		return err
	}
	if len(actor.At()) > 0 {
		target.Tools = slices.Clone(target.Tools)
		for i := range target.Tools {
			tool := &target.Tools[i]
			tool.Area = tool.Area.CarriedTo(actor.Pose())
			tool.Trigger = tool.Trigger.CarriedTo(actor.Pose())
		}
	}
	if actor.State().GetParent() == "" {
		return nil
	}
	parent, err := p.parentToday(change, targets)
	if err != nil {
		return err
	}
	record := target.Actor.Clone()
	record.State.Parent = &parent
	if parent == "" {
		record.State.Parent = actor.NoParent()
	}
	target.Actor = record
	if !record.Differs() {
		target.Actor = nil
	}
	return nil
}

// parentToday returns the name of the parent that a planned actor had, or "" if the plan leaves it none such in its level.
func (p *planner) parentToday(child *undo.Change, targets map[undo.Site]*world.Actor) (string, error) {
	step := p.undone[child.Now.Site]
	then := undo.ActorSite(step.before.Level, step.before.Actor.State.GetParent())
	today := step.parent
	if today.Level != child.Target.Level {
		return "", nil
	}
	respawned := max(p.trace.spawned[then], p.trace.spawned[today])
	isUndone := p.undone[today] != nil && p.undone[today].seq <= respawned
	if respawned > step.seq && !isUndone {
		return "", nil
	}
	parent, err := p.afterPlan(today, targets)
	if !parent.Stands() {
		return "", err
	}
	return parent.Name, err
}

// afterPlan returns an actor as the plan leaves it.
func (p *planner) afterPlan(site undo.Site, targets map[undo.Site]*world.Actor) (world.LiveActor, error) {
	record, planned := targets[site]
	if !planned {
		return p.w.FindActor(site.Level, site.Table.Actor)
	}
	return p.w.ActorWith(site.Level, site.Table.Actor, record)
}
