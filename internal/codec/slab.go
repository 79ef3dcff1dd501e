package codec

import (
	"sync"
	"unicode/utf8"

	"github.com/coppice/coppice/events"
)

// Most of what is decoded is instances removed, changed, added and regrown. The short ways in this package
// make those out of a few slabs, with each name made once. They give up on anything that is at all unusual,
// and the generated code then decodes it or says what is wrong; a fuzz test holds the two to the same results.

// slab hands out zero values. It is never used again, so what it has given lasts.
type slab[T any] struct {
	free []T
	// size doubles, so a small batch takes little.
	size int
}

const maxSlab = 32

func (s *slab[T]) next() *T {
	if len(s.free) == 0 {
		s.size = min(max(2*s.size, 1), maxSlab)
		s.free = make([]T, s.size)
	}
	value := &s.free[0]
	s.free = s.free[1:]
	return value
}

// The world keeps no pointer into these, which would hold a whole slab. What it does keep, such as custom values, is made by itself.
type (
	removal struct {
		event events.Event
		body  events.Event_InstanceRemoved
		e     events.InstanceRemoved
		at    [3]float64
		time  float64
	}
	change struct {
		event events.Event
		body  events.Event_InstanceChanged
		e     events.InstanceChanged
		at    [3]float64
	}
	addition struct {
		event events.Event
		body  events.Event_InstanceAdded
		e     events.InstanceAdded
		at    [3]float64
	}
	undoing struct {
		e  events.UndoneChange
		at [3]float64
	}
)

// maker makes the events of one batch or record.
type maker struct {
	removals  slab[removal]
	changes   slab[change]
	additions slab[addition]
	undoings  slab[undoing]
	names     *names
}

// names remembers some short texts. A slot is simply taken over by the next that falls there.
type names [256]string

var namePool = sync.Pool{New: func() any { return new(names) }}

// name reports false for what isn't UTF-8.
func (m *maker) name(text []byte) (string, bool) {
	if len(text) == 0 || len(text) > events.MaxNameBytes {
		return string(text), utf8.Valid(text)
	}
	slot := &m.names[byte(len(text))*97+text[0]*31+text[len(text)/2]*7+text[len(text)-1]]
	if *slot != string(text) {
		if !utf8.Valid(text) {
			return "", false
		}
		*slot = string(text)
	}
	return *slot, true
}

// fields are those of an event about one instance, whichever of the three it is.
type fields struct {
	// kind is the number of its body's field in an Event.
	kind                    int
	level, player           string
	playTime                *float64
	actor, component, mesh  string
	at                      [3]float64
	nth                     uint32
	added                   bool
	origin                  uint64
	removedAt               float64
	hasAt, hasRemovedAt     bool
	to                      []float64
	rotation, scale, custom []float32
}

const (
	removedField = 4
	changedField = 5
	addedField   = 6
	regrownField = 80
)

// event returns nil if the fields are not all of their kind.
func (m *maker) event(f *fields) (event *events.Event) {
	looks := f.rotation != nil || f.scale != nil || f.custom != nil
	switch {
	case !f.hasAt:
		return nil
	case f.kind == removedField && !looks && f.to == nil:
		r := m.removals.next()
		r.at, r.time, r.body.InstanceRemoved, r.event.Body, event = f.at, f.removedAt, &r.e, &r.body, &r.event
		r.e.Actor, r.e.Component, r.e.Mesh, r.e.At, r.e.Nth, r.e.Added, r.e.Origin = f.actor, f.component, f.mesh, r.at[:], f.nth, f.added, f.origin
		if f.hasRemovedAt {
			r.e.RemovedAt = &r.time
		}
	case f.kind == changedField && !f.hasRemovedAt:
		c := m.changes.next()
		c.at, c.body.InstanceChanged, c.event.Body, event = f.at, &c.e, &c.body, &c.event
		c.e.Actor, c.e.Component, c.e.Mesh, c.e.At, c.e.Nth, c.e.Added, c.e.Origin = f.actor, f.component, f.mesh, c.at[:], f.nth, f.added, f.origin
		c.e.To, c.e.Rotation, c.e.Scale, c.e.Custom = f.to, f.rotation, f.scale, f.custom
	case f.kind == addedField && !f.hasRemovedAt && !f.added && f.to == nil:
		a := m.additions.next()
		a.at, a.body.InstanceAdded, a.event.Body, event = f.at, &a.e, &a.body, &a.event
		a.e.Actor, a.e.Component, a.e.Mesh, a.e.At, a.e.Nth, a.e.Origin = f.actor, f.component, f.mesh, a.at[:], f.nth, f.origin
		a.e.Rotation, a.e.Scale, a.e.Custom = f.rotation, f.scale, f.custom
	default:
		return nil
	}
	event.Level, event.Player, event.PlayTime = f.level, f.player, f.playTime
	return event
}
