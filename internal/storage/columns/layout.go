package columns

import "google.golang.org/protobuf/encoding/protowire"

// layout says what becomes of a message's strings and messages, by the numbers of their fields.
type layout []treatment

type treatment struct {
	role role
	// inner is the layout of a message.
	inner layout
}

type role byte

const (
	// asString is for all that a layout leaves out.
	asString role = iota
	// inTemplate is for a name of which few go with each other.
	inTemplate
	asName
	asLevel
	asPlace
	// asMessage has its fields in the piece around it, and asPiece is a message with a piece of its own.
	asMessage
	asPiece
)

func (l layout) of(field protowire.Number) treatment {
	if uint(field) >= uint(len(l)) {
		return treatment{}
	}
	return l[field]
}

var (
	recordLayout = layout{
		3:  {role: asName},                      // shard
		15: {role: asPiece, inner: eventLayout}, // events
	}
	eventLayout = layout{
		1:  {role: asLevel},                          // level
		2:  {role: asName},                           // player
		4:  {role: asMessage, inner: instanceLayout}, // instance_removed
		5:  {role: asMessage, inner: instanceLayout}, // instance_changed
		6:  {role: asMessage, inner: additionLayout}, // instance_added
		31: {role: asMessage, inner: actorLayout},    // actor_changed
		55: {role: asMessage, inner: playerLayout},   // player_changed
		80: {role: asMessage, inner: decisionLayout}, // instances_regrown
		81: {role: asMessage, inner: decisionLayout}, // instances_reset
		82: {role: asMessage, inner: decisionLayout}, // instances_forgotten
		83: {role: asMessage, inner: decisionLayout}, // instances_delisted
	}
	decisionLayout = layout{
		2: {role: asPiece, inner: instanceLayout}, // instances
	}
	instanceLayout = layout{
		1: {role: inTemplate}, // actor
		2: {role: inTemplate}, // component
		3: {role: asPlace},    // at
		7: {role: inTemplate}, // mesh
	}
	actorLayout = layout{
		7: {role: asMessage, inner: valueLayout}, // values
	}
	playerLayout = layout{
		1: {role: asMessage, inner: valueLayout}, // values
	}
	valueLayout = layout{
		1: {role: inTemplate}, // key
		2: {role: asMessage},  // value
	}
	// An added instance's place is in no design.
	additionLayout = layout{
		1: {role: inTemplate}, // actor
		2: {role: inTemplate}, // component
		7: {role: inTemplate}, // mesh
	}
)
