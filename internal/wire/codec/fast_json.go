package codec

import (
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/coppice/coppice/events"
)

// batchFromJSON is the fast path for a batch in JSON. If it reports false, protojson has to decode the whole batch.
func (d *decoder) batchFromJSON(data []byte, batch *events.Batch) (ok bool) {
	s := jsonScanner{data: data}
	var seen fieldSet
	var id, shard string
	var list []*events.Event
	// others gathers the batch's rarer fields into an object of their own, for protojson.
	others := []byte{'{'}
	for more := s.open('{', '}'); more; more = s.next('}') {
		start := s.pos
		key := s.key()
		switch string(key) {
		case "id":
			s.once(&seen, 0)
			id = string(s.ascii())
		case "shard":
			s.once(&seen, 1)
			shard = s.name(d.names)
		case "events":
			s.once(&seen, 2)
			for more := s.open('[', ']'); more; more = s.next(']') {
				list = append(list, d.eventFromJSON(&s))
			}
		default:
			s.skipValue()
			others = append(others, data[start:s.pos]...)
			others = append(others, ',')
		}
	}
	s.skipSpace()
	if s.failed || s.pos < len(data) {
		return false
	}
	if len(others) > 1 {
		others[len(others)-1] = '}' // In place of the last comma.
		if err := protojson.Unmarshal(others, batch); err != nil {
			return false
		}
	}
	batch.Id = id
	batch.Shard = shard
	batch.Events = list
	return true
}

// eventFromJSON reads one event. If the fast path gives up on it, protojson reads that event alone, so that one
// unusual event doesn't slow the rest of its batch.
func (d *decoder) eventFromJSON(s *jsonScanner) *events.Event {
	start := s.pos
	event := d.usualEventFromJSON(s)
	if event != nil {
		return event
	}

	s.rewind(start)
	s.skipValue()
	event = new(events.Event)
	if !s.failed {
		err := protojson.Unmarshal(s.data[start:s.pos], event)
		s.require(err == nil)
	}
	return event
}

// usualEventFromJSON gives up, with nil, on all but a plain event about an instance.
func (d *decoder) usualEventFromJSON(s *jsonScanner) *events.Event {
	var f instanceFields
	var seen fieldSet
	for more := s.open('{', '}'); more; more = s.next('}') {
		key := s.key()
		switch string(key) {
		case "level":
			s.once(&seen, 0)
			f.level = s.name(d.names)
		case "player":
			s.once(&seen, 1)
			f.player = s.name(d.names)
		case "play_time":
			s.once(&seen, 2)
			f.playTime = new(s.float(64))
		case "instance_removed":
			d.bodyFromJSON(s, &f, removedField)
		case "instance_changed":
			d.bodyFromJSON(s, &f, changedField)
		case "instance_added":
			d.bodyFromJSON(s, &f, addedField)
		default:
			return nil
		}
	}
	if s.failed {
		return nil
	}
	return d.newEvent(&f)
}

// bodyFromJSON reads the fields of any kind of body. newEvent checks that they are of this kind.
func (d *decoder) bodyFromJSON(s *jsonScanner, f *instanceFields, kind int) {
	s.require(f.kind == 0) // An event has one body.
	f.kind = kind
	var seen fieldSet
	for more := s.open('{', '}'); more; more = s.next('}') {
		key := s.key()
		switch string(key) {
		case "actor":
			s.once(&seen, 0)
			f.actor = s.name(d.names)
		case "component":
			s.once(&seen, 1)
			f.component = s.name(d.names)
		case "at":
			s.once(&seen, 2)
			f.at = s.place()
			f.hasAt = true
		case "nth":
			s.once(&seen, 3)
			f.nth = s.uint32()
		case "added":
			// A false would hide the field from newEvent's check, so it is left to protojson.
			s.once(&seen, 4)
			s.expectTrue()
			f.added = true
		case "to":
			s.once(&seen, 5)
			f.to = new(s.place())[:]
		case "rotation":
			s.once(&seen, 6)
			f.rotation = s.floats()
		case "scale":
			s.once(&seen, 7)
			f.scale = s.floats()
		case "custom":
			s.once(&seen, 8)
			f.custom = s.floats()
		default:
			s.failed = true
		}
	}
}
