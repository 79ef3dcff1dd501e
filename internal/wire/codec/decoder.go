package codec

import "github.com/coppice/coppice/events"

// decoder decodes the events of one batch or record, and has a fast path for the usual ones.
//
// Nearly all events are about one instance: it was removed, changed, added or regrown. The generated code would make
// each of them out of four allocations, and one more for each name. The fast path instead
//
//  1. reads the event's fields, from JSON or from protobuf, into an instanceFields on the stack, taking its names from
//     a cache, and
//  2. builds the event in one value, which an arena can use again.
//
// The invariant is that the fast path never decides anything. It either gives what the general decoder would, or gives
// up, which it does on whatever is at all unusual. The general decoder then reads the same bytes, and says what is
// wrong with them if anything is. FuzzFastJSON and FuzzFastProtobuf hold the two to the same results.
type decoder struct {
	removals  slab[removal]
	changes   slab[change]
	additions slab[addition]
	undoings  slab[undoing]
	names     *nameCache
}

// The numbers of the bodies that the fast path knows, as fields of an Event.
const (
	removedField = 4
	changedField = 5
	addedField   = 6
	regrownField = 80
)

// instanceFields has room for the fields of any event that the fast path knows.
type instanceFields struct {
	// kind is the number of the body's field, or 0 before one has been read.
	kind int

	level, player string
	playTime      *float64

	actor, component, mesh string
	at                     [3]float64
	hasAt                  bool
	nth                    uint32
	added                  bool
	origin                 uint64

	// Only some kinds have these.
	removedAt               float64
	hasRemovedAt            bool
	to                      []float64
	rotation, scale, custom []float32
	undoes                  uint64
}

// newEvent builds an event about one instance. It gives up, with nil, if f has a field that its kind lacks.
func (d *decoder) newEvent(f *instanceFields) *events.Event {
	hasLooks := f.rotation != nil || f.scale != nil || f.custom != nil
	switch {
	case !f.hasAt:
		return nil
	case f.kind == removedField && !hasLooks && f.to == nil:
		return d.removals.alloc().fill(f)
	case f.kind == changedField && !f.hasRemovedAt:
		return d.changes.alloc().fill(f)
	case f.kind == addedField && !f.hasRemovedAt && !f.added && f.to == nil:
		return d.additions.alloc().fill(f)
	default:
		return nil
	}
}

// fillEvent sets the fields that an event has whatever its body is.
func (f *instanceFields) fillEvent(event *events.Event) *events.Event {
	event.Level = f.level
	event.Player = f.player
	event.PlayTime = f.playTime
	return event
}

// removal holds side by side all the parts of an event that would otherwise be allocated one by one, and fill points
// them at each other. So do the types below. What a world keeps, such as custom values, is not among those parts.
type removal struct {
	event     events.Event
	oneof     events.Event_InstanceRemoved
	body      events.InstanceRemoved
	at        [3]float64
	removedAt float64
}

func (r *removal) fill(f *instanceFields) *events.Event {
	r.at = f.at
	r.body.Actor = f.actor
	r.body.Component = f.component
	r.body.Mesh = f.mesh
	r.body.At = r.at[:]
	r.body.Nth = f.nth
	r.body.Added = f.added
	r.body.Origin = f.origin
	if f.hasRemovedAt {
		r.removedAt = f.removedAt
		r.body.RemovedAt = &r.removedAt
	}
	r.oneof.InstanceRemoved = &r.body
	r.event.Body = &r.oneof
	return f.fillEvent(&r.event)
}

type change struct {
	event events.Event
	oneof events.Event_InstanceChanged
	body  events.InstanceChanged
	at    [3]float64
}

func (c *change) fill(f *instanceFields) *events.Event {
	c.at = f.at
	c.body.Actor = f.actor
	c.body.Component = f.component
	c.body.Mesh = f.mesh
	c.body.At = c.at[:]
	c.body.Nth = f.nth
	c.body.Added = f.added
	c.body.Origin = f.origin
	c.body.To = f.to
	c.body.Rotation = f.rotation
	c.body.Scale = f.scale
	c.body.Custom = f.custom
	c.oneof.InstanceChanged = &c.body
	c.event.Body = &c.oneof
	return f.fillEvent(&c.event)
}

type addition struct {
	event events.Event
	oneof events.Event_InstanceAdded
	body  events.InstanceAdded
	at    [3]float64
}

func (a *addition) fill(f *instanceFields) *events.Event {
	a.at = f.at
	a.body.Actor = f.actor
	a.body.Component = f.component
	a.body.Mesh = f.mesh
	a.body.At = a.at[:]
	a.body.Nth = f.nth
	a.body.Origin = f.origin
	a.body.Rotation = f.rotation
	a.body.Scale = f.scale
	a.body.Custom = f.custom
	a.oneof.InstanceAdded = &a.body
	a.event.Body = &a.oneof
	return f.fillEvent(&a.event)
}

// undoing is one entry of a regrowth.
type undoing struct {
	entry events.UndoneChange
	at    [3]float64
}

func (u *undoing) fill(f *instanceFields) *events.UndoneChange {
	u.at = f.at
	u.entry.Actor = f.actor
	u.entry.Component = f.component
	u.entry.Mesh = f.mesh
	u.entry.At = u.at[:]
	u.entry.Nth = f.nth
	u.entry.Added = f.added
	u.entry.Origin = f.origin
	u.entry.Undoes = f.undoes
	return &u.entry
}
