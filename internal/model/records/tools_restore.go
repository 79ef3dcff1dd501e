package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// tools restores areas and triggers. It drops the present record, and makes the earlier one with the events that play
// would send. A tool_restored sets what those can't.
type tools struct{}

func (areas) restorers() map[undo.Kind]restorer { return map[undo.Kind]restorer{undo.Area: tools{}} }

func (triggers) restorers() map[undo.Kind]restorer {
	return map[undo.Kind]restorer{undo.Trigger: tools{}}
}

func (tools) holding(w *world.World, site undo.Site) undo.Holding {
	if site.Kind == undo.Area {
		return undo.Holding{Site: site, Area: w.Level(site.Level).Area(site.Value.Name)}
	}
	return undo.Holding{Site: site, Trigger: w.Level(site.Level).Trigger(site.Value.Name)}
}

func (tools) content(h *undo.Holding) proto.Message {
	if !h.HasRecord() {
		return nil
	}
	if t := &h.Trigger; h.Kind == undo.Trigger {
		return &stored.Trigger{
			Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed, Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit,
		}
	}
	placed := proto.CloneOf(h.Area.Placed)
	if placed != nil {
		placed.ExpiresAt = nil
	}
	return &events.AreaState{Placed: placed, Enabled: h.Area.Enabled, Marked: h.Area.Mark != 0, Removed: h.Area.Removed}
}

func (t tools) restore(r *Rollback, change *undo.Change) error {
	target := &change.Target
	var facts []*events.Event
	if now := t.holding(r.World, target.Site); now.Seq() != 0 {
		facts = append(facts, toolReset(&now))
	}
	if err := r.log(target.Level, append(facts, r.playOfTool(change)...)...); err != nil {
		return err
	}
	made := t.holding(r.World, target.Site)
	has, rest := toolRestored(&made), toolRestored(target)
	if (has.Enabled == nil) == (rest.Enabled == nil) && has.Removed == rest.Removed && rest.FiredAt == nil {
		return nil
	}
	return r.log(target.Level, kinds.ToolRestored.New(rest))
}

// toolReset returns the fact that takes the record of an area or a trigger away.
func toolReset(h *undo.Holding) *events.Event {
	reset := &events.ToolsReset{Cause: events.Cause_rollback}
	entries := []*events.UndoneTool{{Name: h.Value.Name, Undoes: h.Seq()}}
	if h.Kind == undo.Area {
		reset.Areas = entries
	} else {
		reset.Triggers = entries
	}
	return kinds.ToolsReset.New(reset)
}

// playOfTool returns the facts by which play would make a change's target. Of its area and its trigger, one is empty.
func (r *Rollback) playOfTool(change *undo.Change) (facts []*events.Event) {
	name, area, trigger := change.Target.Value.Name, &change.Target.Area, &change.Target.Trigger
	if area.Placed != nil {
		placed := proto.CloneOf(area.Placed)
		placed.ExpiresAt = r.areaExpiry(change.Now.Area.Placed, placed)
		facts = append(facts, kinds.AreaPlaced.New(placed))
	}
	if area.Removed {
		facts = append(facts, kinds.AreaRemoved.New(&events.AreaRemoved{Name: name}))
	}
	if area.Enabled != nil {
		facts = append(facts, kinds.AreaEnabled.New(&events.AreaEnabled{Name: name, Enabled: area.Enabled}))
	}
	if area.Mark != 0 {
		facts = append(facts, kinds.AreaMarked.New(&events.AreaMarked{Name: name}))
	}
	if trigger.Placed != nil {
		facts = append(facts, kinds.TriggerPlaced.New(trigger.Placed))
	}
	if trigger.Removed {
		facts = append(facts, kinds.TriggerRemoved.New(&events.TriggerRemoved{Trigger: name}))
	}
	if trigger.Enabled != nil {
		facts = append(facts, kinds.TriggerEnabled.New(&events.TriggerEnabled{Trigger: name, Enabled: trigger.Enabled}))
	}
	return facts
}

// toolRestored says of a record what play's events may fail to set.
func toolRestored(h *undo.Holding) *events.ToolRestored {
	if h.Kind == undo.Area {
		return &events.ToolRestored{Area: h.Value.Name, Enabled: h.Area.Enabled, Removed: h.Area.Removed}
	}
	e := &events.ToolRestored{Trigger: h.Value.Name, Enabled: h.Trigger.Enabled, Removed: h.Trigger.Removed}
	if h.Trigger.Fired {
		e.FiredAt = new(h.Trigger.FiredAt)
		e.InThisVisit = h.Trigger.Visit != world.PastVisit
	}
	return e
}

func (tools) standing(h, other *undo.Holding) events.Standing_Value {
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
