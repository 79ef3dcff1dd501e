package decision

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// ResetActor adds an actor whose record is to go.
func (d *Draft) ResetActor(why Why, actor world.LiveActor) {
	state := actor.Record.State
	entry := &events.UndoneActor{Actor: actor.Name, Undoes: actor.Record.Seq, Spawned: state.Spawned, Destroyed: state.Destroyed, At: actor.Home()}
	body := d.room(heading{why, actorsReset}, entry.SizeVT()).GetActorsReset()
	body.Actors = append(body.Actors, entry)
}

// Tool is an area or a trigger.
type Tool int

// The tools.
const (
	AreaTool Tool = iota
	TriggerTool
)

// ExpireArea adds an area whose time is up, and whose record was last written at seq.
func (d *Draft) ExpireArea(level, name string, seq uint64) {
	entry := &events.UndoneTool{Name: name, Undoes: seq}
	why := Why{Level: level, Cause: events.Cause_expiry}
	body := d.room(heading{why, toolsReset}, entry.SizeVT()).GetToolsReset()
	body.Areas = append(body.Areas, entry)
}

// WholeMap stands for a list of levels that would be too long for an event: all those of the map that await a build.
const WholeMap = ""

// ResetTool adds an area or a trigger whose record, last written at seq, is to go. An area may linger in other levels.
func (d *Draft) ResetTool(level string, kind Tool, name string, seq uint64, lingersIn ...string) {
	entry := &events.UndoneTool{Name: name, Undoes: seq, LingersIn: lingersIn}
	if entry.SizeVT() > entryBytes {
		entry.LingersIn = []string{WholeMap}
	}
	body := d.room(heading{Why{Level: level}, toolsReset}, entry.SizeVT()).GetToolsReset()
	if kind == AreaTool {
		body.Areas = append(body.Areas, entry)
	} else {
		body.Triggers = append(body.Triggers, entry)
	}
}
