// Package decision gathers what the compactor concludes into events that each fit a message.
package decision

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// eventBytes leaves room under events.MaxEventBytes for the entry that overfills an event.
const eventBytes = events.MaxEventBytes - 2*entryBytes

// entryBytes is the most that one entry takes.
const entryBytes = 8 << 10

// Draft is a list of decided events. Its zero value is empty.
type Draft struct {
	events []*events.Event
	// tools and closing go last, since they change the areas that other levels' builds go by.
	tools, closing []*events.Event
	open           map[heading]*openEvent
	entries        int
}

// Entries counts the things that are drafted to go or to return.
func (d *Draft) Entries() int { return d.entries }

// Why says on what grounds a level's changes are undone.
type Why struct {
	Level string
	Cause events.Cause_Value
	// Area is the one that decided a reset.
	Area string
}

type fate int

const (
	regrown fate = iota
	reset
	forgotten
	delisted
	actorsReset
	toolsReset
)

type heading struct {
	Why
	fate fate
}

type openEvent struct {
	event *events.Event
	size  int
}

// Change is a record as the compactor saw it.
type Change struct {
	Table  world.TableID
	List   world.List
	Key    world.Key
	Record world.Record
	// Basis is the designed component that the record applies to. Applies is false if it applies to nothing.
	Basis   *design.Component
	Applies bool
}

// Undo adds a change whose record is to go.
func (d *Draft) Undo(why Why, change Change) {
	switch {
	case !change.Applies || change.List == world.Unmatched:
		d.add(heading{why, forgotten}, change)
	case change.Record.Removed:
		d.add(heading{why, regrown}, change)
	default:
		d.add(heading{why, reset}, change)
	}
}

// Delist adds a design instance that is to leave a whole list.
func (d *Draft) Delist(why Why, change Change) { d.add(heading{why, delisted}, change) }

func (d *Draft) add(h heading, change Change) {
	entry := &events.UndoneChange{
		Actor: change.Table.Actor, Component: change.Table.Component, Mesh: change.Table.Mesh,
		At: change.Key.At.Slice(), Nth: change.Key.Nth, Undoes: change.Record.Seq,
		Added: change.List == world.Added, Unmatched: change.List == world.Unmatched,
	}
	if change.List == world.Designed {
		entry.Id = change.Basis.KeyID(change.Key.At, change.Key.Nth)
	}
	if detail := change.Record.Detail; detail != nil {
		entry.Origin, entry.Was = detail.Origin, detail.Was
		entry.Uid = detail.UID
	}
	event := d.room(h, entry.SizeVT())
	body := cmp.Or(event.GetInstancesRegrown(), event.GetInstancesReset(), event.GetInstancesForgotten(), event.GetInstancesDelisted())
	body.Instances = append(body.Instances, entry)
}

// room returns the event under a heading that an entry of some size goes into.
func (d *Draft) room(h heading, size int) *events.Event {
	open := d.open[h]
	if open == nil || open.size > eventBytes {
		if d.open == nil {
			d.open = map[heading]*openEvent{}
		}
		open = &openEvent{event: h.newEvent()}
		if d.open[h] = open; h.fate == toolsReset {
			d.tools = append(d.tools, open.event)
		} else {
			d.events = append(d.events, open.event)
		}
	}
	open.size += size + 3
	d.entries++
	return open.event
}

func (h heading) newEvent() *events.Event {
	event, body := &events.Event{Level: h.Level}, &events.ChangesUndone{Cause: h.Cause, Area: h.Area}
	switch h.fate {
	case regrown:
		kinds.InstancesRegrown.In(event, body)
	case reset:
		kinds.InstancesReset.In(event, body)
	case forgotten:
		kinds.InstancesForgotten.In(event, body)
	case delisted:
		kinds.InstancesDelisted.In(event, body)
	case actorsReset:
		kinds.ActorsReset.In(event, &events.ActorsReset{Cause: h.Cause, Area: h.Area})
	case toolsReset:
		kinds.ToolsReset.In(event, &events.ToolsReset{Cause: h.Cause})
	}
	return event
}

// CloseBuild announces the areas that reset in a level's build, and ends it.
func (d *Draft) CloseBuild(level string, began uint64, areas []*events.AreaReset, ended []*events.ComponentRemoved) {
	for _, chunk := range chunks(areas, eventBytes) {
		d.closing = append(d.closing, &events.Event{Level: level, Body: &events.Event_AreasReset{
			AreasReset: &events.AreasReset{Began: began, Areas: chunk},
		}})
	}
	built := &events.LevelBuilt{Began: began}
	if len(ended) > 0 { // Any beyond one event's worth stay, empty, until the next restart.
		built.EndedComponents = chunks(ended, eventBytes)[0]
	}
	d.closing = append(d.closing, &events.Event{Level: level, Body: &events.Event_LevelBuilt{LevelBuilt: built}})
}

// Pages returns the events in the order to send them, cut into requests. There is always at least one.
func (d *Draft) Pages() [][]*events.Event {
	const pageBytes = events.MaxBatchBytes - 2*events.MaxEventBytes
	var pages [][]*events.Event
	for _, page := range chunks(slices.Concat(d.events, d.tools, d.closing), pageBytes) {
		pages = slices.AppendSeq(pages, slices.Chunk(page, events.MaxBatchEvents))
	}
	if len(pages) == 0 {
		return [][]*events.Event{nil}
	}
	return pages
}

// chunks cuts a list after each item that passes limit bytes.
func chunks[M interface{ SizeVT() int }](list []M, limit int) [][]M {
	var cut [][]M
	from, size := 0, 0
	for i, item := range list {
		if size += item.SizeVT() + 3; size > limit || i == len(list)-1 {
			cut, from, size = append(cut, list[from:i+1]), i+1, 0
		}
	}
	return cut
}
