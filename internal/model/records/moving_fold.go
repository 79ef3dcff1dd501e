package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
)

// crossing is one actor on its way from one level to another.
type crossing struct {
	w        *world.World
	actor    world.LiveActor
	from, to string
	// left and entered are the two levels' designs.
	left, entered *design.Level
}

// Move folds an actor_moved: all that is kept of one actor goes to the other level (M1).
// What it does is part of the stored format.
func Move(w *world.World, level string, e *events.ActorMoved) error {
	c := crossing{w: w, from: level, to: e.ToLevel}
	var err error
	if c.actor, err = w.FindActor(level, e.Actor); err != nil {
		return err
	}
	if c.left, err = w.Manifest.Level(c.from); err != nil {
		return err
	}
	if c.entered, err = w.Manifest.Level(c.to); err != nil {
		return err
	}
	carried, err := carriedBy(w, level, e.Actor)
	if err != nil {
		return err
	}
	// What still names an earlier actor of this name there is not this one's.
	if err := w.DetachFrom(c.to, e.Actor); err != nil {
		return err
	}
	c.moveRecord(e)
	c.moveTables()
	for _, name := range carried.Areas {
		c.moveArea(name)
	}
	for _, name := range carried.Triggers {
		c.moveTrigger(name)
	}
	return w.Carry(c.to, e.Actor)
}

func (c *crossing) moveRecord(e *events.ActorMoved) {
	w, designed := c.w, c.actor.Described()
	record := &world.Actor{State: &events.ActorState{Actor: e.Actor}}
	if c.actor.Record != nil {
		record = c.actor.Record.Clone()
	}
	record.Seq = w.Seq
	record.Origin = record.Identity(c.from)
	state := record.State
	state.Home = e.Home
	if e.Home == c.to {
		state.Home = ""
	}
	SetParent(state, designed, e.Parent)
	setPose(state, designed, e)

	// A playhead goes on from where it is, by the other level's clock (E9).
	if w.IsAway(c.to) {
		w.StopClock(c.to, w.Clocks.Play)
	}
	state.Engine = handlers.Shifted(state.Engine, w.LevelTime(c.to)-w.LevelTime(c.from))

	w.SetActor(c.from, e.Actor, nil)
	if record.IsVisitor() {
		w.SetActor(e.Home, e.Actor, world.Absence(w.Seq, e.Actor, c.to))
	}
	w.SetActor(c.to, e.Actor, record)
}

// setPose leaves out what is as designed (C1).
func setPose(state *events.ActorState, designed *events.Actor, e *events.ActorMoved) {
	switch {
	case len(e.To) == 0:
	case world.SamePlace(e.To, designed.GetAt()):
		state.At = nil
	default:
		state.At = e.To
	}
	switch {
	case len(e.Rotation) == 0:
	case world.SameRotation(e.Rotation, designed.GetRotation()):
		state.Rotation = nil
	default:
		state.Rotation = e.Rotation
	}
}

// moveTables leaves each instance its key and its seq, and so its history.
func (c *crossing) moveTables() {
	c.w.DropTablesOf(c.to, c.actor.Name, "")
	for _, id := range c.w.Level(c.from).TableIDs(c.actor.Name, "") {
		table := *c.w.Level(c.from).Tables.At(id)
		c.w.SetTable(c.from, id, nil)
		c.w.SetTable(c.to, id, &table)
		c.w.MarkUnswept(c.to)
	}
}

// moveArea has a designed area travel as one placed in play. Back at home it is the design's again, unless they differ.
func (c *crossing) moveArea(name string) {
	area := c.w.Level(c.from).Area(name)
	if area.Placed == nil {
		area.Placed = c.left.Area(name)
	}
	if proto.Equal(area.Placed, c.entered.Area(name)) {
		area.Placed = nil
	}
	area.Seq = c.w.Seq
	area.Since = c.w.Seq
	c.w.SetArea(c.from, name, world.Area{Removed: c.left.Area(name) != nil, Seq: c.w.Seq})
	c.w.SetArea(c.to, name, area)
}

// moveTrigger is moveArea for a trigger. One that has fired in this visit counts as fired in the other level's.
func (c *crossing) moveTrigger(name string) {
	trigger := c.w.Level(c.from).Trigger(name)
	if trigger.Placed == nil {
		trigger.Placed = c.left.Trigger(name)
	}
	if proto.Equal(trigger.Placed, c.entered.Trigger(name)) {
		trigger.Placed = nil
	}
	switch {
	case !trigger.Fired:
	case trigger.Visit == c.w.Level(c.from).LastBuild:
		trigger.Visit = c.w.Level(c.to).LastBuild
	default:
		trigger.Visit = world.PastVisit
	}
	trigger.Seq = c.w.Seq
	c.w.ForgetPawns(c.from, name, "")
	c.w.SetTrigger(c.from, name, world.Trigger{Removed: c.left.Trigger(name) != nil, Seq: c.w.Seq})
	c.w.SetTrigger(c.to, name, trigger)
	c.redirectWaiting(name)
}

// redirectWaiting lets a checkpoint that waits find its trigger, should it have to rearm that (T3).
func (c *crossing) redirectWaiting(trigger string) {
	if c.w.WaitingCheckpoint == nil {
		return
	}
	save := proto.CloneOf(c.w.WaitingCheckpoint)
	if save.Level == c.from && save.Trigger == trigger {
		save.Level = c.to
	}
	for _, name := range save.Replaced {
		if name.Level == c.from && name.Trigger == trigger {
			name.Level = c.to
		}
	}
	c.w.WaitingCheckpoint = save
}
