package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// A repair drops the record of an area or a trigger, and makes the earlier one with the events that play would send.
// A tool_restored sets what those can't.

func (a areas) restorers() map[undo.Kind]restorer { return map[undo.Kind]restorer{undo.Area: a} }

func (areas) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, Area: w.Level(site.Level).Area(site.Value.Name)}
}

func (areas) content(h *undo.Holding) proto.Message {
	if !h.HasRecord() {
		return nil
	}
	placed := proto.CloneOf(h.Area.Placed)
	if placed != nil {
		placed.ExpiresAt = nil
	}
	return &events.AreaState{Placed: placed, Enabled: h.Area.Enabled, Marked: h.Area.Mark != 0, Removed: h.Area.Removed}
}

func (areas) standing(h, other *undo.Holding) events.Standing_Value { return toolStanding(h, other) }

func (areas) restore(r *Rollback, change *undo.Change) error {
	level, name, target := change.Target.Level, change.Target.Value.Name, change.Target.Area
	var facts []*events.Event
	if seq := r.World.Level(level).Area(name).Seq; seq != 0 {
		reset := &events.ToolsReset{Cause: events.Cause_rollback, Areas: []*events.UndoneTool{{Name: name, Undoes: seq}}}
		facts = append(facts, kinds.ToolsReset.New(reset))
	}
	if target.Placed != nil {
		placed := proto.CloneOf(target.Placed)
		placed.ExpiresAt = r.areaExpiry(change.Now.Area.Placed, placed)
		facts = append(facts, kinds.AreaPlaced.New(placed))
	}
	if target.Removed {
		facts = append(facts, kinds.AreaRemoved.New(&events.AreaRemoved{Name: name}))
	}
	if target.Enabled != nil {
		facts = append(facts, kinds.AreaEnabled.New(&events.AreaEnabled{Name: name, Enabled: target.Enabled}))
	}
	if target.Mark != 0 {
		facts = append(facts, kinds.AreaMarked.New(&events.AreaMarked{Name: name}))
	}
	if err := r.log(level, facts...); err != nil {
		return err
	}
	made := r.World.Level(level).Area(name)
	if (made.Enabled == nil) == (target.Enabled == nil) && made.Removed == target.Removed {
		return nil
	}
	rest := &events.ToolRestored{Area: name, Enabled: target.Enabled, Removed: target.Removed}
	return r.log(level, kinds.ToolRestored.New(rest))
}

func (t triggers) restorers() map[undo.Kind]restorer { return map[undo.Kind]restorer{undo.Trigger: t} }

func (triggers) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, Trigger: w.Level(site.Level).Trigger(site.Value.Name)}
}

func (triggers) content(h *undo.Holding) proto.Message {
	if !h.HasRecord() {
		return nil
	}
	t := &h.Trigger
	return &stored.Trigger{
		Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed, Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit,
	}
}

func (triggers) standing(h, other *undo.Holding) events.Standing_Value { return toolStanding(h, other) }

func (triggers) restore(r *Rollback, change *undo.Change) error {
	level, name, target := change.Target.Level, change.Target.Value.Name, change.Target.Trigger
	var facts []*events.Event
	if seq := r.World.Level(level).Trigger(name).Seq; seq != 0 {
		reset := &events.ToolsReset{Cause: events.Cause_rollback, Triggers: []*events.UndoneTool{{Name: name, Undoes: seq}}}
		facts = append(facts, kinds.ToolsReset.New(reset))
	}
	if target.Placed != nil {
		facts = append(facts, kinds.TriggerPlaced.New(target.Placed))
	}
	if target.Removed {
		facts = append(facts, kinds.TriggerRemoved.New(&events.TriggerRemoved{Trigger: name}))
	}
	if target.Enabled != nil {
		facts = append(facts, kinds.TriggerEnabled.New(&events.TriggerEnabled{Trigger: name, Enabled: target.Enabled}))
	}
	if err := r.log(level, facts...); err != nil {
		return err
	}
	made := r.World.Level(level).Trigger(name)
	if (made.Enabled == nil) == (target.Enabled == nil) && made.Removed == target.Removed && !target.Fired {
		return nil
	}
	rest := &events.ToolRestored{Trigger: name, Enabled: target.Enabled, Removed: target.Removed}
	if target.Fired {
		rest.FiredAt = &target.FiredAt
		rest.InThisVisit = target.Visit != world.PastVisit
	}
	return r.log(level, kinds.ToolRestored.New(rest))
}

func toolStanding(h, other *undo.Holding) events.Standing_Value {
	switch {
	case h.IsPlacedTool():
		return events.Standing_added
	case h.Area.Removed || h.Trigger.Removed:
		return events.Standing_removed
	case h.HasRecord():
		return events.Standing_changed
	case other.IsPlacedTool():
		return events.Standing_gone
	default:
		return events.Standing_as_designed
	}
}
