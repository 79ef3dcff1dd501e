package support

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

// restoreActor gives an actor its earlier record. Its areas and triggers go or return with it.
func restoreActor(b *batch.Batch, change *undo.Change) error {
	level, name, target := change.Now.Level, change.Now.Table.Actor, change.Target.Actor
	actor, err := b.World.FindActor(level, name)
	if err != nil {
		return err
	}
	ends := target == nil && actor.State().GetSpawned() || target != nil && target.State.Destroyed
	var facts []*events.Event
	if ends {
		attached, err := b.World.AttachedTo(level, name)
		if err != nil {
			return err
		}
		facts = actors.ToolRemovals(attached.Areas, attached.Triggers)
	}
	if target == nil {
		facts = append(facts, &events.Event{Body: &events.Event_ActorsReset{ActorsReset: &events.ActorsReset{
			Cause:  events.Cause_rollback,
			Actors: []*events.UndoneActor{{Actor: name, Undoes: actor.Record.Seq, Spawned: actor.State().Spawned, Destroyed: actor.State().Destroyed, At: actor.Home()}},
		}}})
	} else {
		state := proto.CloneOf(target.State)
		state.Actor = name // It may have been renamed since.
		at := world.LiveActor{Design: actor.Design, Record: target}.At()
		facts = append(facts, &events.Event{Body: &events.Event_ActorRestored{ActorRestored: &events.ActorRestored{State: state, At: at}}})
	}
	if err := logAll(b, level, facts...); err != nil || ends {
		return err
	}
	return restoreTools(b, level, name, change.Target.Tools)
}

// restoreTools brings back those of some tools that the actor carried, with their switches, unless their names are in use again.
func restoreTools(b *batch.Batch, level, actor string, tools []undo.Tool) error {
	designed, err := b.World.Manifest.Level(level)
	for _, tool := range tools {
		if err == nil && tool.IsTrigger {
			err = logAll(b, level, triggerFacts(b.World.Level(level).Trigger(tool.Name), designed, actor, tool)...)
		} else if err == nil {
			err = logAll(b, level, areaFacts(b.World.Level(level).Area(tool.Name), designed, actor, tool)...)
		}
	}
	return err
}

func areaFacts(now world.Area, designed *design.Level, actor string, tool undo.Tool) []*events.Event {
	fact := new(events.Event)
	switch was := tool.Area; {
	case now.Placed != nil || was.Removed:
		return nil
	case was.Placed.GetActor() == actor:
		kinds.AreaPlaced.In(fact, was.Placed)
	case was.Placed == nil && now.Removed && designed.Area(tool.Name).GetActor() == actor:
		kinds.ToolsReset.In(fact, &events.ToolsReset{Areas: []*events.UndoneTool{{Name: tool.Name, Undoes: now.Seq}}})
	default:
		return nil
	}
	if tool.Area.Enabled == nil {
		return []*events.Event{fact}
	}
	return []*events.Event{fact, {Body: &events.Event_AreaEnabled{AreaEnabled: &events.AreaEnabled{Name: tool.Name, Enabled: tool.Area.Enabled}}}}
}

func triggerFacts(now world.Trigger, designed *design.Level, actor string, tool undo.Tool) []*events.Event {
	fact := new(events.Event)
	switch was := tool.Trigger; {
	case now.Placed != nil || was.Removed:
		return nil
	case was.Placed.GetActor() == actor:
		kinds.TriggerPlaced.In(fact, was.Placed)
	case was.Placed == nil && now.Removed && designed.Trigger(tool.Name).GetActor() == actor:
		kinds.ToolsReset.In(fact, &events.ToolsReset{Triggers: []*events.UndoneTool{{Name: tool.Name, Undoes: now.Seq}}})
	default:
		return nil
	}
	if tool.Trigger.Enabled == nil {
		return []*events.Event{fact}
	}
	return []*events.Event{fact, {Body: &events.Event_TriggerEnabled{TriggerEnabled: &events.TriggerEnabled{Trigger: tool.Name, Enabled: tool.Trigger.Enabled}}}}
}
