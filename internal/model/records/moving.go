package records

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Party returns an actor and its descendants, each after its parent. Destroyed ones stay behind, and aren't listed.
func Party(w *world.World, level string, leader world.LiveActor) ([]world.LiveActor, error) {
	party := []world.LiveActor{leader}
	// An update can make a loop of parents.
	seen := map[string]bool{leader.Name: true}
	for i := 0; i < len(party); i++ {
		attached, err := w.AttachedTo(level, party[i].Name)
		if err != nil {
			return nil, err
		}
		for _, name := range attached.Children {
			child, err := w.FindActor(level, name)
			if err != nil {
				return nil, err
			}
			if child.Stands() && !seen[name] {
				seen[name] = true
				party = append(party, child)
			}
		}
	}
	return party, nil
}

// MoveOf returns the fact that takes one actor to a place in another level. It leaves its parent behind.
func MoveOf(actor world.LiveActor, level, toLevel string, to []float64) *events.ActorMoved {
	move := &events.ActorMoved{Actor: actor.Name, ToLevel: toLevel, To: to, At: actor.At()}
	if !actor.State().GetSpawned() {
		move.Home = world.DesignLevel(level, actor.Record)
	}
	return move
}

// MoveAlong returns the fact that has a descendant follow, as far as an ancestor goes by its own fact.
func MoveAlong(actor world.LiveActor, level string, ancestor *events.ActorMoved) *events.ActorMoved {
	to := slices.Clone(actor.At())
	if len(ancestor.At) > 0 && len(ancestor.To) > 0 {
		for i := range to {
			shifted := to[i] + (ancestor.To[i] - ancestor.At[i])
			to[i] = min(max(shifted, -events.MaxCoordinate), events.MaxCoordinate)
		}
	}
	move := MoveOf(actor, level, ancestor.ToLevel, to)
	move.Parent = actor.Parent()
	return move
}

// MoveNotices returns the facts that end a move. A watcher that doesn't follow actor_moved reloads on them (M6).
func MoveNotices(level string, move *events.ActorMoved) []*events.Event {
	return []*events.Event{
		notice(level, move.Actor, "moved to "+move.ToLevel),
		notice(move.ToLevel, move.Actor, "moved from "+level),
	}
}

func notice(level, actor, reason string) *events.Event {
	body := &events.RecordsDropped{Actor: actor, Reason: reason, Moved: true}
	return kinds.RecordsDropped.In(&events.Event{Level: level}, body)
}

// WhyNotAdmitted returns an issue's code and message if a level has the name of an actor that is
// to move there, or of an area or a trigger that it carries. The code is empty otherwise (M3).
func WhyNotAdmitted(w *world.World, level string, actor world.LiveActor, toLevel string) (code, why string, err error) {
	there, err := w.FindActor(toLevel, actor.Name)
	if err != nil {
		return "", "", err
	}
	comesHome := actor.Record.IsVisitor() && actor.State().Home == toLevel
	isPaired := there.Record.IsVisitor() || there.Record.IsAbsence()
	if !comesHome && (there.Design != nil || isPaired) {
		const format = "%s has an actor %q already; give actors that travel names that no other level has"
		return events.ActorExists, fmt.Sprintf(format, toLevel, actor.Name), nil
	}
	tool, err := takenToolName(w, level, actor.Name, toLevel)
	if tool == "" || err != nil {
		return "", "", err
	}
	const format = "%q carries %s, and %s has one of that name; remove either, or place it under another name"
	return events.NameTaken, fmt.Sprintf(format, actor.Name, tool, toLevel), nil
}

func takenToolName(w *world.World, level, actor, toLevel string) (string, error) {
	carried, err := carriedBy(w, level, actor)
	if err != nil {
		return "", err
	}
	for _, name := range carried.Areas {
		there, err := w.FindArea(toLevel, name)
		if there.Described != nil || err != nil {
			return fmt.Sprintf("the area %q", name), err
		}
	}
	for _, name := range carried.Triggers {
		there, err := w.FindTrigger(toLevel, name)
		if there.Given != nil || err != nil {
			return fmt.Sprintf("the trigger %q", name), err
		}
	}
	return "", nil
}

// carriedBy leaves out the areas and triggers that play has removed.
func carriedBy(w *world.World, level, actor string) (design.Attached, error) {
	attached, err := w.AttachedTo(level, actor)
	state := w.Level(level)
	attached.Areas = slices.DeleteFunc(attached.Areas, func(name string) bool { return state.Area(name).Removed })
	attached.Triggers = slices.DeleteFunc(attached.Triggers, func(name string) bool {
		return state.Trigger(name).Removed
	})
	return attached, err
}

// Homecoming returns the facts that end a visit, so that the actor is at home as designed (M4). Each level's watchers
// see a reset as they know it: of a spawned actor where it was, and then of a destroyed one at home.
func Homecoming(w *world.World, level, name string, cause events.Cause_Value, area string) ([]*events.Event, error) {
	visitor, err := w.FindActor(level, name)
	if err != nil {
		return nil, err
	}
	home := visitor.State().Home
	toolsThere, err := toolsResetOf(w, level, name)
	if err != nil {
		return nil, err
	}
	toolsAtHome, err := toolsResetOf(w, home, name)
	if err != nil {
		return nil, err
	}
	reset := func(in string, entry *events.UndoneActor, detaches bool) []*events.Event {
		body := &events.ActorsReset{Cause: cause, Area: area, Actors: []*events.UndoneActor{entry}, Detaches: detaches}
		return []*events.Event{kinds.ActorsReset.In(&events.Event{Level: in}, body)}
	}
	leaves := &events.UndoneActor{Actor: name, Undoes: visitor.Record.Seq, Spawned: true, At: visitor.At()}
	returns := &events.UndoneActor{Actor: name, Destroyed: true, At: visitor.Home(), MovedTo: level}
	if absence := w.Level(home).Actor(name); absence != nil {
		returns.Undoes = absence.Seq
	}
	departure := reset(level, leaves, w.Level(level).Holds(name))
	return slices.Concat(toolsThere, departure, reset(home, returns, false), toolsAtHome), nil
}

// toolsResetOf returns the facts that drop the records of an actor's areas and triggers, one for each.
func toolsResetOf(w *world.World, level, actor string) ([]*events.Event, error) {
	attached, err := w.AttachedTo(level, actor)
	var facts []*events.Event
	for _, name := range attached.Areas {
		if seq := w.Level(level).Area(name).Seq; seq != 0 {
			body := &events.ToolsReset{Areas: []*events.UndoneTool{{Name: name, Undoes: seq}}}
			facts = append(facts, kinds.ToolsReset.In(&events.Event{Level: level}, body))
		}
	}
	for _, name := range attached.Triggers {
		if seq := w.Level(level).Trigger(name).Seq; seq != 0 {
			body := &events.ToolsReset{Triggers: []*events.UndoneTool{{Name: name, Undoes: seq}}}
			facts = append(facts, kinds.ToolsReset.In(&events.Event{Level: level}, body))
		}
	}
	return facts, err
}

// SetParent has a state name a parent, or none for "". It says nothing where the design of the actor's level does.
func SetParent(state *events.ActorState, designed *events.Actor, parent string) {
	given := designed.GetParent()
	if state.Home != "" {
		given = ""
	}
	state.Parent = &parent
	if parent == given {
		state.Parent = nil
	}
}
