package events

// kind holds those traits of a kind of event that this package acts on. The
// schema gives them, and event_traits.pb.go is generated from it.
type kind struct {
	name, verb                 string
	clock, ofLevel, needsValue bool
}

// unknownKind is that of an event without a body. It fails every check, so its verb lets nothing in.
var unknownKind = kind{verb: "append", ofLevel: true}

// Type returns the name of the event's body, such as "instance_removed", or
// "" if it has none that this version knows.
func (x *Event) Type() string { return x.kind().name }

// Verb returns the verb that carries the event: "append" for play, "control"
// for a change to the whole world, "support" or "decide". It is "" for an event
// that only the service itself writes.
func (x *Event) Verb() string { return x.kind().verb }

// IsClockEvent reports whether regrowth or reset rules may act on the event.
func (x *Event) IsClockEvent() bool { return x.kind().clock }

// ConcernsOneLevel reports whether the event needs a level. The others concern the whole world.
func (x *Event) ConcernsOneLevel() bool {
	if ofLevel, found := x.scopeByField(); found {
		return ofLevel
	}
	return x.kind().ofLevel
}
