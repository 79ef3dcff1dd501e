package columns

import "google.golang.org/protobuf/encoding/protowire"

// layout says what becomes of a message's strings and messages, by the numbers of their fields. One that it leaves
// out goes to the plain column. A layout decides only how small the result is.
type layout []treatment

type treatment struct {
	role role
	// inner is the layout of a nested message.
	inner layout
}

type role byte

const (
	plain role = iota
	// inShape is for a name of which few go with each other.
	inShape
	// inNames is for a name that repeats, but whatever the rest of its message is.
	inNames
	place
	nested
)

func (l layout) of(field protowire.Number) treatment {
	if uint(field) >= uint(len(l)) {
		return treatment{}
	}
	return l[field]
}

var (
	recordLayout = layout{
		3:  {role: inNames}, // shard
		15: {role: nested, inner: eventLayout},
	}
	eventLayout = layout{
		1:  {role: inShape},                       // level
		2:  {role: inNames},                       // player
		4:  {role: nested, inner: instanceLayout}, // instance_removed
		5:  {role: nested, inner: instanceLayout}, // instance_changed
		6:  {role: nested, inner: additionLayout}, // instance_added
		80: {role: nested, inner: decisionLayout}, // instances_regrown
		81: {role: nested, inner: decisionLayout}, // instances_reset
		82: {role: nested, inner: decisionLayout}, // instances_forgotten
		83: {role: nested, inner: decisionLayout}, // instances_delisted
	}
	decisionLayout = layout{
		2: {role: nested, inner: instanceLayout}, // instances
	}
	instanceLayout = layout{
		1: {role: inShape}, // actor
		2: {role: inShape}, // component
		3: {role: place},   // at
		7: {role: inShape}, // mesh
	}
	// An added instance's place is in no design.
	additionLayout = layout{
		1: {role: inShape}, // actor
		2: {role: inShape}, // component
		7: {role: inShape}, // mesh
	}
)
