package codec

import (
	"cmp"
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/events"
)

// DecodeEvents decodes a message that has a list of events, which is the given field. The rest goes into head.
func DecodeEvents(data []byte, field protowire.Number, head interface{ UnmarshalVT([]byte) error }) ([]*events.Event, error) {
	m := maker{names: namePool.Get().(*names)}
	defer namePool.Put(m.names)
	return m.decodeEvents(data, field, head)
}

func (m *maker) decodeEvents(data []byte, field protowire.Number, head interface{ UnmarshalVT([]byte) error }) ([]*events.Event, error) {
	var list []*events.Event
	for len(data) > 0 {
		number, kind, n := protowire.ConsumeField(data)
		if n < 0 {
			return nil, cmp.Or(head.UnmarshalVT(data), protowire.ParseError(n))
		}
		if number != field || kind != protowire.BytesType {
			if err := head.UnmarshalVT(data[:n]); err != nil {
				return nil, err
			}
			data = data[n:]
			continue
		}
		_, _, tag := protowire.ConsumeTag(data)
		encoded, _ := protowire.ConsumeBytes(data[tag:])
		event := m.fromProtobuf(encoded)
		if event == nil {
			event = new(events.Event)
			if err := event.UnmarshalVT(encoded); err != nil {
				return nil, err
			}
		}
		if list == nil { // Events are much of a size.
			list = make([]*events.Event, 0, min(len(data)/n+len(data)/n/8+1, events.MaxBatchEvents))
		}
		list, data = append(list, event), data[n:]
	}
	return list, nil
}

// wire reads fields. After any trouble, bad is set and it gives zeros.
type wire struct {
	data []byte
	bad  bool
}

func (w *wire) more() bool { return len(w.data) > 0 && !w.bad }

func (w *wire) varint() uint64 {
	if len(w.data) > 0 && w.data[0] < 0x80 {
		v := w.data[0]
		w.data = w.data[1:]
		return uint64(v)
	}
	v, n := protowire.ConsumeVarint(w.data)
	w.data, w.bad = w.data[max(n, 0):], w.bad || n < 0
	return v
}

func (w *wire) take(n uint64) (taken []byte) {
	if n > uint64(len(w.data)) {
		w.bad = true
		return nil
	}
	taken, w.data = w.data[:n], w.data[n:]
	return taken
}

func (w *wire) bytes() []byte { return w.take(w.varint()) }

func (w *wire) double() float64 {
	if data := w.take(8); data != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(data))
	}
	return 0
}

func (w *wire) name(m *maker) string {
	text, ok := m.name(w.bytes())
	w.bad = w.bad || !ok
	return text
}

// place and floats give up on a list that comes a second time, which would have to be joined to the first.
func (w *wire) place(again bool) [3]float64 {
	w.bad = w.varint() != 24 || again || w.bad
	return [3]float64{w.double(), w.double(), w.double()}
}

func (w *wire) floats(earlier []float32) []float32 {
	data := w.bytes()
	w.bad = w.bad || earlier != nil || len(data) == 0 || len(data)%4 != 0
	list := make([]float32, len(data)/4)
	for i := range list {
		list[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return list
}

// A tag is a field's number and one of these.
const (
	isVarint = uint64(protowire.VarintType)
	isDouble = uint64(protowire.Fixed64Type)
	isBytes  = uint64(protowire.BytesType)
)

func (m *maker) fromProtobuf(data []byte) *events.Event {
	var f fields
	var body []byte
	w := wire{data: data}
	for w.more() {
		switch tag := w.varint(); tag {
		case 1<<3 | isBytes:
			f.level = w.name(m)
		case 2<<3 | isBytes:
			f.player = w.name(m)
		case 3<<3 | isDouble:
			f.playTime = new(w.double())
		case removedField<<3 | isBytes, changedField<<3 | isBytes, addedField<<3 | isBytes, regrownField<<3 | isBytes:
			f.kind, body, w.bad = int(tag>>3), w.bytes(), w.bad || f.kind != 0
		default:
			return nil
		}
	}
	if w.bad {
		return nil
	} else if f.kind == regrownField {
		return m.regrowth(&f, body)
	} else if _, ok := m.instance(&f, body); !ok {
		return nil
	}
	return m.event(&f)
}

// instance reads a body, or an entry of a regrowth: their keys have the same numbers.
func (m *maker) instance(f *fields, data []byte) (undoes uint64, ok bool) {
	w := wire{data: data}
	for w.more() {
		switch tag := w.varint(); {
		case tag == 1<<3|isBytes:
			f.actor = w.name(m)
		case tag == 2<<3|isBytes:
			f.component = w.name(m)
		case tag == 3<<3|isBytes:
			f.at, f.hasAt = w.place(f.hasAt), true
		case tag == 4<<3|isVarint:
			f.nth = uint32(w.varint())
		case tag == 5<<3|isVarint && f.kind != addedField:
			f.added = w.varint() != 0
		case tag == 7<<3|isBytes:
			f.mesh = w.name(m)
		case tag == 9<<3|isVarint:
			f.origin = w.varint()
		case tag == 10<<3|isDouble && f.kind == removedField:
			f.removedAt, f.hasRemovedAt = w.double(), true
		case f.kind == regrownField:
			if undoes = w.varint(); tag != 10<<3|isVarint {
				return 0, false
			}
		case tag == 10<<3|isBytes:
			f.to = new(w.place(f.to != nil))[:]
		case tag == 11<<3|isBytes:
			f.rotation = w.floats(f.rotation)
		case tag == 12<<3|isBytes:
			f.scale = w.floats(f.scale)
		case tag == 13<<3|isBytes:
			f.custom = w.floats(f.custom)
		default:
			return 0, false
		}
	}
	return undoes, !w.bad
}

func (m *maker) regrowth(outer *fields, data []byte) *events.Event {
	undone, w := new(events.ChangesUndone), wire{data: data}
	for w.more() {
		switch w.varint() {
		case 1<<3 | isVarint:
			undone.Cause = events.Cause_Value(w.varint())
		case 2<<3 | isBytes:
			f := fields{kind: regrownField}
			undoes, ok := m.instance(&f, w.bytes())
			if !ok || !f.hasAt {
				return nil
			}
			u := m.undoings.next()
			u.at, undone.Instances = f.at, append(undone.Instances, &u.e)
			u.e.Actor, u.e.Component, u.e.Mesh, u.e.At, u.e.Nth, u.e.Added, u.e.Origin, u.e.Undoes = f.actor, f.component, f.mesh, u.at[:], f.nth, f.added, f.origin, undoes
		default:
			return nil
		}
	}
	if w.bad {
		return nil
	}
	return &events.Event{Level: outer.level, Player: outer.player, PlayTime: outer.playTime, Body: &events.Event_InstancesRegrown{InstancesRegrown: undone}}
}
