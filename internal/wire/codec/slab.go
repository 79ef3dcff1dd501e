package codec

import (
	"sync"
	"unicode/utf8"

	"github.com/coppice/coppice/events"
)

// Most of what is decoded is instances removed, changed, added and regrown. The short ways in this package
// make those out of a few slabs, with each name made once. They give up on anything that is at all unusual,
// and the generated code then decodes it or says what is wrong; a fuzz test holds the two to the same results.

// slab hands out zero values.
type slab[T any] struct {
	given []T
	// outgrown counts what was given before those.
	outgrown int
}

// A slab doubles, so a small batch takes little. One that is used again may grow to hold a usual batch.
const (
	maxSlab       = 32
	maxReusedSlab = 256
)

func (s *slab[T]) next() *T {
	if n := len(s.given); n == cap(s.given) {
		s.given, s.outgrown = make([]T, 0, min(max(2*n, 1), maxSlab)), s.outgrown+n
	}
	s.given = s.given[:len(s.given)+1]
	return &s.given[len(s.given)-1]
}

// reuse takes back what was given.
func (s *slab[T]) reuse() {
	if clear(s.given); s.outgrown > 0 {
		s.given = make([]T, 0, min((s.outgrown+len(s.given))*5/4, maxReusedSlab))
	}
	s.given, s.outgrown = s.given[:0], 0
}

// The world must keep no pointer into these. What it does keep, such as custom values, is made by itself.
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

// Lender decodes a message into memory that it takes back. Memory that has just been used is
// still in the processor's cache, and gives the garbage collector nothing to do.
type Lender struct{ maker maker }

var lenders = sync.Pool{New: func() any { return &Lender{maker{names: new(names)}} }}

// NewLender returns a lender for one message.
func NewLender() *Lender { return lenders.Get().(*Lender) }

// Unmarshal is [Format.Unmarshal], but m is good only until Close.
func (l *Lender) Unmarshal(f Format, data []byte, m Message) error {
	return l.maker.unmarshal(f, data, m)
}

// Close takes the memory back.
func (l *Lender) Close() {
	l.maker.removals.reuse()
	l.maker.changes.reuse()
	l.maker.additions.reuse()
	l.maker.undoings.reuse()
	lenders.Put(l)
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
