package records

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A repair takes an actor back to another level by moving it, as play would. So it keeps one history (M7).

// leaveBehind removes the designed areas and triggers that are not to travel with their carriers, and returns the other
// changes. One that went along would replace whatever has its name in the other level, or be refused for that.
func (r *Rollback) leaveBehind(changes []undo.Change) ([]undo.Change, error) {
	leaves := map[undo.Site]bool{}
	for i := range changes {
		if changes[i].Moves() {
			leaves[changes[i].Now.Site] = true
		}
	}
	staysBehind := func(c *undo.Change) bool {
		isRemoval := c.Target.Area.Removed || c.Target.Trigger.Removed
		return isRemoval && leaves[undo.ActorSite(c.Target.Level, c.Anchor.Actor)] && c.Anchor.Level == c.Target.Level
	}
	err := r.restoreKinds(changes, staysBehind, undo.Area, undo.Trigger)
	return slices.DeleteFunc(changes, func(c undo.Change) bool { return staysBehind(&c) }), err
}

// relocate makes the changes' moves, each once its name is free. It returns the changes that can go on, and the moves.
func (r *Rollback) relocate(changes []undo.Change) (rest []undo.Change, moves []*events.Event, err error) {
	var waiting []*undo.Change
	for i := range changes {
		if changes[i].Moves() {
			waiting = append(waiting, &changes[i])
		}
	}
	for len(waiting) > 0 {
		var stuck []*undo.Change
		for _, change := range waiting {
			move, err := r.moveIfAdmitted(change)
			if err != nil {
				return nil, nil, err
			}
			if move == nil {
				stuck = append(stuck, change)
			} else {
				moves = append(moves, move)
			}
		}
		if len(stuck) == len(waiting) {
			return r.giveUp(changes, stuck), moves, nil
		}
		waiting = stuck
	}
	return changes, moves, nil
}

// giveUp leaves out the moves whose names were taken after the preview, and all that depends on them.
func (r *Rollback) giveUp(changes []undo.Change, stuck []*undo.Change) []undo.Change {
	groups := map[uint32]bool{}
	for _, c := range stuck {
		groups[c.Group] = true
		r.Warn(events.NameTaken, "%q stays in %s, since %s has its name, or that of something that it carries",
			c.Now.Table.Actor, c.Now.Level, c.Target.Level)
	}
	return slices.DeleteFunc(changes, func(c undo.Change) bool { return groups[c.Group] })
}

// moveIfAdmitted returns the move, or nil if a name is taken in the other level.
func (r *Rollback) moveIfAdmitted(change *undo.Change) (*events.Event, error) {
	level, toLevel := change.Now.Level, change.Target.Level
	actor, err := r.World.FindActor(level, change.Now.Table.Actor)
	if err != nil {
		return nil, err
	}
	code, _, err := WhyNotAdmitted(r.World, level, actor, toLevel)
	if code != "" || err != nil {
		return nil, err
	}
	if actor.State().GetDestroyed() {
		if actor, err = r.revive(level, actor); err != nil {
			return nil, err
		}
	}
	earlier := world.LiveActor{Design: actor.Design, Record: change.Target.Actor}
	move := MoveOf(actor, level, toLevel, earlier.At())
	move.Parent = earlier.Parent()
	fact := kinds.ActorMoved.New(move)
	return fact, r.log(level, fact)
}

// revive has a destroyed actor stand, since no other can move.
func (r *Rollback) revive(level string, actor world.LiveActor) (world.LiveActor, error) {
	standing := undo.Change{Target: undo.Holding{Site: undo.ActorSite(level, actor.Name)}}
	if actor.Record.IsVisitor() {
		standing.Target.Actor = &world.Actor{State: &events.ActorState{Actor: actor.Name, Home: actor.State().Home}}
	}
	if err := (actors{}).restore(r, &standing); err != nil {
		return actor, err
	}
	return r.World.FindActor(level, actor.Name)
}

// announceMoves logs the notices of the moves, and of each visitor's actor_restored, which says
// only how it differs from another level's design (M6).
func (r *Rollback) announceMoves(moves []*events.Event, changes []undo.Change) error {
	var notices []*events.Event
	for _, fact := range moves {
		notices = append(notices, MoveNotices(fact.Level, fact.GetActorMoved())...)
	}
	for i := range changes {
		if target := &changes[i].Target; target.Actor.IsVisitor() && !changes[i].Moves() {
			notices = append(notices, notice(target.Level, target.Table.Actor, "moved from "+target.Actor.State.Home))
		}
	}
	return r.log("", notices...)
}
