package codec

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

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
		if mayHaveRandomOrder(event) {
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

// mayHaveRandomOrder tells the events that may hold a map of several entries, which the fast encoder doesn't sort.
// A checked event's values are no maps themselves.
func mayHaveRandomOrder(event *events.Event) bool {
	switch body := event.Body.(type) {
	case *events.Event_InstanceRemoved, *events.Event_ClockAdvanced, *events.Event_InstancesRegrown:
		return false
	case *events.Event_InstanceChanged:
		return hasSeveralNames(body.InstanceChanged)
	case *events.Event_ActorChanged:
		return hasSeveralNames(body.ActorChanged)
	case *events.Event_PlayerChanged:
		return hasSeveralNames(body.PlayerChanged)
	case *events.Event_InstanceAdded:
		return len(body.InstanceAdded.Values) > 1
	default:
		return true
	}
}

// valueChange is a body that sets named values.
type valueChange interface {
	GetValues() map[string]*structpb.Value
	GetExpect() map[string]*structpb.Value
	GetAdd() map[string]float64
}

func hasSeveralNames(change valueChange) bool {
	return max(len(change.GetValues()), len(change.GetExpect()), len(change.GetAdd())) > 1
}
