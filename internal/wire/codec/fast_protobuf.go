package codec

import (
	"cmp"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/events"
)

// merger is a generated message. UnmarshalVT adds to what that already holds, so it can be given a field at a time.
type merger interface{ UnmarshalVT([]byte) error }

func (d *decoder) eventsFromProtobuf(data []byte, field protowire.Number, head merger) ([]*events.Event, error) {
	var list []*events.Event
	for len(data) > 0 {
		number, wireType, size := protowire.ConsumeField(data)
		if size < 0 {
			// The generated code's account of what is wrong comes first.
			return nil, cmp.Or(head.UnmarshalVT(data), protowire.ParseError(size))
		}
		if number != field || wireType != protowire.BytesType {
			if err := head.UnmarshalVT(data[:size]); err != nil {
				return nil, err
			}
			data = data[size:]
			continue
		}

		_, _, tagSize := protowire.ConsumeTag(data)
		encoded, _ := protowire.ConsumeBytes(data[tagSize:])
		event := d.usualEventFromProtobuf(encoded)
		if event == nil {
			event = new(events.Event)
			if err := event.UnmarshalVT(encoded); err != nil {
				return nil, err
			}
		}
		if list == nil {
			// Events are of much the same size, so the first one tells about how many there are.
			estimate := len(data) / size
			list = make([]*events.Event, 0, min(estimate+estimate/8+1, events.MaxBatchEvents))
		}
		list = append(list, event)
		data = data[size:]
	}
	return list, nil
}

// usualEventFromProtobuf gives up, with nil, on all but a plain event about an instance, or a plain regrowth.
func (d *decoder) usualEventFromProtobuf(data []byte) *events.Event {
	var f instanceFields
	var body []byte
	r := wireReader{data: data}
	for r.more() {
		tag := r.varint()
		switch tag {
		case 1<<3 | isBytes:
			f.level = r.name(d.names)
		case 2<<3 | isBytes:
			f.player = r.name(d.names)
		case 3<<3 | isDouble:
			f.playTime = new(r.double())
		case removedField<<3 | isBytes, changedField<<3 | isBytes, addedField<<3 | isBytes, regrownField<<3 | isBytes:
			r.require(f.kind == 0) // A second body would replace the first, or be merged with it.
			f.kind = int(tag >> 3)
			body = r.bytes()
		default:
			return nil
		}
	}
	if r.failed {
		return nil
	}
	if f.kind == regrownField {
		return d.regrowthFromProtobuf(&f, body)
	}
	ok := d.bodyFromProtobuf(&f, body)
	if !ok {
		return nil
	}
	return d.newEvent(&f)
}

// bodyFromProtobuf reads a body of f's kind, or an entry of a regrowth. They number their fields alike up to 9.
//
// It gives up on a list that comes a second time, which protobuf would join to the first.
func (d *decoder) bodyFromProtobuf(f *instanceFields, data []byte) (ok bool) {
	r := wireReader{data: data}
	for r.more() {
		tag := r.varint()
		switch {
		case tag == 1<<3|isBytes:
			f.actor = r.name(d.names)
		case tag == 2<<3|isBytes:
			f.component = r.name(d.names)
		case tag == 3<<3|isBytes && !f.hasAt:
			f.at = r.place()
			f.hasAt = true
		case tag == 4<<3|isVarint:
			f.nth = uint32(r.varint())
		case tag == 5<<3|isVarint && f.kind != addedField:
			f.added = r.varint() != 0
		case tag == 7<<3|isBytes:
			f.mesh = r.name(d.names)
		case tag == 9<<3|isVarint:
			f.origin = r.varint()
		case tag == 10<<3|isDouble && f.kind == removedField:
			f.removedAt = r.double()
			f.hasRemovedAt = true
		case tag == 10<<3|isVarint && f.kind == regrownField:
			f.undoes = r.varint()
		case f.kind == regrownField:
			return false // An entry has none of the fields below.
		case tag == 10<<3|isBytes && f.to == nil:
			f.to = new(r.place())[:]
		case tag == 11<<3|isBytes && f.rotation == nil:
			f.rotation = r.floats()
		case tag == 12<<3|isBytes && f.scale == nil:
			f.scale = r.floats()
		case tag == 13<<3|isBytes && f.custom == nil:
			f.custom = r.floats()
		default:
			return false
		}
	}
	return !r.failed
}

// regrowthFromProtobuf builds the event that has outer's fields and data as its body, or gives up with nil.
// A regrowth has many entries, so only those come from a slab.
func (d *decoder) regrowthFromProtobuf(outer *instanceFields, data []byte) *events.Event {
	regrowth := new(events.ChangesUndone)
	r := wireReader{data: data}
	for r.more() {
		tag := r.varint()
		switch tag {
		case 1<<3 | isVarint:
			regrowth.Cause = events.Cause_Value(r.varint())
		case 2<<3 | isBytes:
			f := instanceFields{kind: regrownField}
			ok := d.bodyFromProtobuf(&f, r.bytes())
			if !ok || !f.hasAt {
				return nil
			}
			regrowth.Instances = append(regrowth.Instances, d.undoings.alloc().fill(&f))
		default:
			return nil
		}
	}
	if r.failed {
		return nil
	}
	return outer.fillEvent(&events.Event{Body: &events.Event_InstancesRegrown{InstancesRegrown: regrowth}})
}
