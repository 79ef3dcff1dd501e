// Package decision gathers what the compactor concludes into events that each fit a message.
package decision

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/design"
	"github.com/coppice/coppice/internal/world"
)

// eventBytes leaves room under events.MaxEventBytes for the entry that overfills an event.
const eventBytes = events.MaxEventBytes - 16<<10

// Draft is a list of decided events. Its zero value is empty.
type Draft struct {
	events []*events.Event
	// closing end builds. They go last, since they change the areas that other levels' builds go by.
	closing []*events.Event
	open    map[heading]*openEvent
}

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
)

type heading struct {
	Why
	fate fate
}

type openEvent struct {
	body *events.ChangesUndone
	size int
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
	}
	open := d.open[h]
	if open == nil || open.size > eventBytes {
		open = d.begin(h)
	}
	open.body.Instances = append(open.body.Instances, entry)
	open.size += entry.SizeVT() + 3
}

func (d *Draft) begin(h heading) *openEvent {
	body := &events.ChangesUndone{Cause: h.Cause, Area: h.Area}
	event := &events.Event{Level: h.Level}
	switch h.fate {
	case regrown:
		event.Body = &events.Event_InstancesRegrown{InstancesRegrown: body}
	case reset:
		event.Body = &events.Event_InstancesReset{InstancesReset: body}
	case forgotten:
		event.Body = &events.Event_InstancesForgotten{InstancesForgotten: body}
	case delisted:
		event.Body = &events.Event_InstancesDelisted{InstancesDelisted: body}
	}
	if d.open == nil {
		d.open = map[heading]*openEvent{}
	}
	d.events, d.open[h] = append(d.events, event), &openEvent{body: body}
	return d.open[h]
}

// CloseBuild announces the areas that reset in a level's build, and ends it.
func (d *Draft) CloseBuild(level string, began uint64, areas []*events.AreaReset) {
	for _, chunk := range chunks(areas, eventBytes) {
		d.closing = append(d.closing, &events.Event{Level: level, Body: &events.Event_AreasReset{
			AreasReset: &events.AreasReset{Began: began, Areas: chunk},
		}})
	}
	d.closing = append(d.closing, &events.Event{Level: level, Body: &events.Event_LevelBuilt{LevelBuilt: &events.LevelBuilt{Began: began}}})
}

// Pages returns the events in the order to send them, cut into requests. There is always at least one.
func (d *Draft) Pages() [][]*events.Event {
	const pageBytes = events.MaxBatchBytes - 2*events.MaxEventBytes
	var pages [][]*events.Event
	for _, page := range chunks(append(d.events, d.closing...), pageBytes) {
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
