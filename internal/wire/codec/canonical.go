package codec

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// Canonical encodes m as the same bytes on every node, for hashing.
func Canonical(m proto.Message) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.Marshal(m)
}

// AppendEvents appends each event's canonical bytes to buf, as the given field of a message.
func AppendEvents(buf []byte, field protowire.Number, list ...*events.Event) ([]byte, error) {
	for _, event := range list {
		buf = protowire.AppendTag(buf, field, protowire.BytesType)
		if mayHoldMap(event) {
			data, err := Canonical(event)
			if err != nil {
				return nil, err
			}
			buf = protowire.AppendBytes(buf, data)
			continue
		}
		size := event.SizeVT()
		buf = protowire.AppendVarint(buf, uint64(size))
		buf = slices.Grow(buf, size)[:len(buf)+size]
		if _, err := event.MarshalToSizedBufferVT(buf); err != nil {
			return nil, err
		}
	}
	return buf, nil
}

// mayHoldMap tells the events that the fast encoder would write in a random order.
func mayHoldMap(event *events.Event) bool {
	switch body := event.Body.(type) {
	case *events.Event_InstanceRemoved, *events.Event_ClockAdvanced, *events.Event_InstancesRegrown:
		return false
	case *events.Event_InstanceChanged:
		change := body.InstanceChanged
		return len(change.Values)+len(change.Add)+len(change.Expect) > 0
	case *events.Event_InstanceAdded:
		return len(body.InstanceAdded.Values) > 0
	default:
		return true
	}
}
