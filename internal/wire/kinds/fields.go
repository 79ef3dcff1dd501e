package kinds

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
)

// held returns the value of the field of an event's body that holds something, if there is one and it is set.
func held(event *events.Event, what traits.Holds_Value) (protoreflect.Value, bool) {
	k := Of(event)
	field := k.holding[what]
	if field == nil {
		return protoreflect.Value{}, false
	}
	body := k.bodyOf(event)
	return body.Get(field), body.Has(field)
}

// Readings returns the readings of the clocks that an event's body gives. Each is nil if it gives none.
func (k *Kind) Readings(event *events.Event) (play, game *float64) {
	if !k.hasClock {
		return nil, nil
	}
	if value, ok := held(event, traits.Holds_play_time); ok {
		play = new(value.Float())
	}
	if value, ok := held(event, traits.Holds_game_time); ok {
		game = new(value.Float())
	}
	return play, game
}

// EarlierSeq returns the seq of the state that an event brings back, or 0 if it brings back none.
func EarlierSeq(event *events.Event) uint64 {
	if value, ok := held(event, traits.Holds_earlier_seq); ok {
		return value.Uint()
	}
	return 0
}

// ToLevel returns the level that an event takes something to, and so concerns besides its own, or "".
func ToLevel(event *events.Event) string { return event.GetActorMoved().GetToLevel() }

// Grounds returns why a decision was made, and the area that made it if one did.
func Grounds(event *events.Event) (cause events.Cause_Value, area string) {
	if Of(event).entries == nil {
		return event.GetToolsReset().GetCause(), ""
	}
	if value, ok := held(event, traits.Holds_cause); ok {
		cause = events.Cause_Value(value.Enum())
	}
	if value, ok := held(event, traits.Holds_deciding_area); ok {
		area = value.String()
	}
	return cause, area
}

var loggedInEnvelope = loggedFields(envelope)

// StripLogged clears all that the service filled in, which leaves the event as a batch may hold it.
func StripLogged(event *events.Event) {
	for _, field := range loggedInEnvelope {
		event.ProtoReflect().Clear(field)
	}
	k := Of(event)
	for _, field := range k.logged {
		k.bodyOf(event).Clear(field)
	}
}

// Clear clears those fields of a body, or of one of its entries, that hold any of some things.
func Clear(message proto.Message, things ...traits.Holds_Value) {
	m := message.ProtoReflect()
	holding := holdingByMessage[m.Descriptor()]
	for _, thing := range things {
		if field := holding[thing]; field != nil {
			m.Clear(field)
		}
	}
}

// holdingByMessage spares reading the options again for each entry of a decision.
var holdingByMessage = func() map[protoreflect.MessageDescriptor]map[traits.Holds_Value]protoreflect.FieldDescriptor {
	all := map[protoreflect.MessageDescriptor]map[traits.Holds_Value]protoreflect.FieldDescriptor{}
	for _, k := range All {
		all[k.field.Message()] = k.holding
		if k.entries != nil {
			all[k.entries.Message()] = fieldsByHolding(k.entries.Message())
		}
	}
	return all
}()
