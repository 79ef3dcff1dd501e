package records

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// inFull returns a visitor's state as that of a spawned actor, since the level's shard may lack its design (M2).
func inFull(differences *events.ActorState, designed *events.Actor) *events.ActorState {
	state := proto.CloneOf(differences)
	state.Spawned = true
	state.Class = designed.Class
	state.BaseClasses = designed.BaseClasses
	state.Tags = designed.Tags
	if len(state.At) == 0 {
		state.At = designed.At
	}
	if len(state.Rotation) == 0 {
		state.Rotation = designed.Rotation
	}
	if len(state.Scale) == 0 {
		state.Scale = designed.Scale
	}
	state.Values = world.Values(designed.Values).With(state.Values)
	return state
}

// isWreck reports whether a record is that of a destroyed visitor. Only its home has anything to take away for it.
func isWreck(record *world.Actor) bool { return record.IsVisitor() && record.State.Destroyed }

// shownAbsence says where an actor has gone only while it stands there.
func (p *page) shownAbsence(name string) *events.ActorState {
	state := &events.ActorState{Actor: name, Destroyed: true}
	level, visitor := p.w.Visitor(p.name, name)
	if visitor != nil && !visitor.State.Destroyed {
		state.MovedTo = level
	}
	return state
}

// designLevel returns the level whose renames apply to one of the level's actors.
func (m move) designLevel(actor string) string {
	return world.DesignLevel(m.from, m.level.Actor(actor))
}

// houseVisitors gives each visitor its absence again, which renames take away (M5).
func houseVisitors(w *world.World) error {
	for key, level := range w.Freeze().Levels.All() {
		if !level.HasVisitors() {
			continue
		}
		for _, record := range level.Actors.All() {
			if !record.IsVisitor() {
				continue
			}
			if err := house(w, string(key), record); err != nil {
				return err
			}
		}
	}
	return nil
}

func house(w *world.World, level string, visitor *world.Actor) error {
	name, home := visitor.State.Actor, visitor.State.Home
	atHome := w.Level(home).Actor(name)
	switch {
	case home == level: // The update has put the actor's design where play had taken it.
		actor, err := w.FindActor(level, name)
		if err != nil {
			return err
		}
		native := visitor.Clone()
		native.State.Home = ""
		SetParent(native.State, actor.Described(), actor.Parent())
		w.SetActor(level, name, native)
	case atHome.IsUndesigned() || atHome.IsAbsence(): // The update has given two actors one name, and the other has it.
		w.SetActor(level, name, nil)
	default:
		w.SetActor(home, name, world.Absence(visitor.Seq, name, level))
	}
	return nil
}

// withHomeRenamed returns record itself unless it is a visitor's, whose design the update puts in another level.
func (m move) withHomeRenamed(record *world.Actor) *world.Actor {
	if !record.IsVisitor() {
		return record
	}
	home, _ := m.actor(record.State.Home, record.State.Actor)
	if home == record.State.Home {
		return record
	}
	renamed := record.Clone()
	renamed.State.Home = home
	return renamed
}

// sendAfterVisitors takes the instances that an update has given to an actor at its home to where that actor is (M5).
func sendAfterVisitors(w *world.World) {
	for key, level := range w.Freeze().Levels.All() {
		home := string(key)
		for id, table := range level.Tables.All() {
			if there, visitor := w.Visitor(home, id.Actor); visitor != nil {
				w.SetTable(home, id, nil)
				merge(w, there, id, table)
			}
		}
	}
}

// reuniteTools is for an actor that an update has brought home. Each designed area or trigger that travelled with it has
// met its own removal there, and got a number (U9). It is the design's again, as after a move home.
func reuniteTools(w *world.World) error {
	for key, level := range w.Freeze().Levels.All() {
		name := string(key)
		for _, a := range level.Attachments() {
			end := strings.LastIndex(a.Name, "~")
			if a.Kind == world.Child || end < 0 {
				continue
			}
			designed, err := w.Manifest.Level(name)
			if err != nil {
				return err
			}
			stem := a.Name[:end]
			if a.Kind == world.CarriedArea {
				reuniteArea(w, name, a.Name, designed.Area(stem))
			} else {
				reuniteTrigger(w, name, a.Name, designed.Trigger(stem))
			}
		}
	}
	return nil
}

func reuniteArea(w *world.World, level, numbered string, designed *events.Area) {
	area := w.Level(level).Area(numbered)
	renamed := proto.CloneOf(area.Placed)
	renamed.Name = designed.GetName()
	if proto.Equal(renamed, designed) && w.Level(level).Area(designed.Name).Removed {
		area.Placed = nil
		w.SetArea(level, numbered, world.Area{})
		w.SetArea(level, designed.Name, area)
	}
}

func reuniteTrigger(w *world.World, level, numbered string, designed *events.Trigger) {
	trigger := w.Level(level).Trigger(numbered)
	renamed := proto.CloneOf(trigger.Placed)
	renamed.Name = designed.GetName()
	if proto.Equal(renamed, designed) && w.Level(level).Trigger(designed.Name).Removed {
		trigger.Placed = nil
		w.SetTrigger(level, numbered, world.Trigger{})
		w.SetTrigger(level, designed.Name, trigger)
	}
}
