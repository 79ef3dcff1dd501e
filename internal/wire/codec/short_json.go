package codec

import (
	"bytes"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/coppice/coppice/events"
)

// shortJSON decodes a batch, and reports false if that has to be left to protojson.
func (m *maker) shortJSON(data []byte, batch *events.Batch) bool {
	t := text{data: data}
	var list []*events.Event
	var id, shard string
	var seen uint32
	rest := []byte{'{'}
	for open := t.open('{', '}'); open; open = t.next('}') {
		start := t.at
		switch string(t.key()) {
		case "id":
			id = string(t.once(&seen, 0).plain())
		case "shard":
			shard = t.once(&seen, 1).name(m)
		case "events":
			for open := t.once(&seen, 2).open('[', ']'); open; open = t.next(']') {
				list = append(list, m.fromJSON(&t))
			}
		default:
			t.skip()
			rest = append(append(rest, data[start:t.at]...), ',')
		}
	}
	if t.space(); t.bad || t.at < len(data) {
		return false
	}
	if len(rest) > 1 {
		if rest[len(rest)-1] = '}'; protojson.Unmarshal(rest, batch) != nil {
			return false
		}
	}
	batch.Id, batch.Shard, batch.Events = id, shard, list
	return true
}

// fromJSON leaves an event that is not a plain one about an instance to protojson.
func (m *maker) fromJSON(t *text) *events.Event {
	var f fields
	var seen uint32
	start := t.at
	for open := t.open('{', '}'); open; open = t.next('}') {
		switch string(t.key()) {
		case "level":
			f.level = t.once(&seen, 0).name(m)
		case "player":
			f.player = t.once(&seen, 1).name(m)
		case "play_time":
			f.playTime = new(t.once(&seen, 2).number(64))
		case "instance_removed":
			m.instanceFromJSON(t.once(&seen, 3), &f, removedField)
		case "instance_changed":
			m.instanceFromJSON(t.once(&seen, 3), &f, changedField)
		case "instance_added":
			m.instanceFromJSON(t.once(&seen, 3), &f, addedField)
		default:
			t.bad = true
		}
	}
	if !t.bad {
		if event := m.event(&f); event != nil {
			return event
		}
	}
	t.at, t.bad = start, false
	t.skip()
	event := new(events.Event)
	t.bad = t.bad || protojson.Unmarshal(t.data[start:t.at], event) != nil
	return event
}

func (m *maker) instanceFromJSON(t *text, f *fields, kind int) {
	var seen uint32
	f.kind = kind
	for open := t.open('{', '}'); open; open = t.next('}') {
		switch string(t.key()) {
		case "actor":
			f.actor = t.once(&seen, 0).name(m)
		case "component":
			f.component = t.once(&seen, 1).name(m)
		case "at":
			f.at, f.hasAt = t.once(&seen, 2).place(), true
		case "nth":
			nth, err := strconv.ParseUint(string(t.once(&seen, 3).numeral()), 10, 32)
			f.nth, t.bad = uint32(nth), t.bad || err != nil
		case "added":
			t.once(&seen, 4).space()
			if f.added = bytes.HasPrefix(t.data[t.at:], []byte("true")); f.added {
				t.at += len("true")
			}
			t.bad = t.bad || !f.added
		case "to":
			f.to = new(t.once(&seen, 5).place())[:]
		case "rotation":
			f.rotation = t.once(&seen, 6).floats()
		case "scale":
			f.scale = t.once(&seen, 7).floats()
		case "custom":
			f.custom = t.once(&seen, 8).floats()
		default:
			t.bad = true
		}
	}
}

// text reads JSON. After any trouble bad is set, and every list and object ends.
type text struct {
	data []byte
	at   int
	bad  bool
}

// once gives up on a field that comes a second time.
func (t *text) once(seen *uint32, field int) *text {
	t.bad = t.bad || *seen&(1<<field) != 0
	*seen |= 1 << field
	return t
}

func (t *text) space() {
	for t.at < len(t.data) && t.data[t.at] <= ' ' && (t.data[t.at] == ' ' || t.data[t.at] == '\n' || t.data[t.at] == '\t' || t.data[t.at] == '\r') {
		t.at++
	}
}

func (t *text) takes(c byte) bool {
	if t.space(); t.at < len(t.data) && t.data[t.at] == c {
		t.at++
		return true
	}
	return false
}

func (t *text) expect(c byte) { t.bad = t.bad || !t.takes(c) }

// open and next report whether an item follows.
func (t *text) open(begin, end byte) bool {
	t.expect(begin)
	return !t.bad && !t.takes(end)
}

func (t *text) next(end byte) bool {
	if !t.bad && t.takes(',') {
		return true
	}
	t.expect(end)
	return false
}

// plain returns a string that is ASCII without escapes or controls, which is nearly every name.
func (t *text) plain() []byte { return t.quoted(0x7f) }

func (t *text) quoted(highest byte) []byte {
	t.expect('"')
	for i := t.at; i < len(t.data) && !t.bad; i++ {
		if c := t.data[i]; c == '"' {
			content := t.data[t.at:i]
			t.at = i + 1
			return content
		} else if c < ' ' || c > highest || c == '\\' {
			break
		}
	}
	t.bad = true
	return nil
}

func (t *text) name(m *maker) string {
	name, ok := m.name(t.quoted(0xff))
	t.bad = t.bad || !ok
	return name
}

func (t *text) key() []byte {
	key := t.plain()
	t.expect(':')
	return key
}

// numeral returns a number's text, by JSON's grammar, which is stricter than Go's.
func (t *text) numeral() []byte {
	t.space()
	start := t.at
	skip := func(c, other byte) bool {
		found := t.at < len(t.data) && (t.data[t.at] == c || t.data[t.at] == other)
		if found {
			t.at++
		}
		return found
	}
	digits := func() {
		from := t.at
		for t.at < len(t.data) && t.data[t.at]-'0' <= 9 {
			t.at++
		}
		t.bad = t.bad || t.at == from
	}
	if skip('-', '-'); !skip('0', '0') {
		digits()
	}
	if skip('.', '.') {
		digits()
	}
	if skip('e', 'E') {
		skip('+', '-')
		digits()
	}
	return t.data[start:t.at]
}

func (t *text) number(bits int) float64 {
	v, err := strconv.ParseFloat(string(t.numeral()), bits)
	t.bad = t.bad || err != nil || math.IsInf(v, 0)
	return v
}

func (t *text) place() (at [3]float64) {
	for i, before := range [...]byte{'[', ',', ','} {
		t.expect(before)
		at[i] = t.number(64)
	}
	t.expect(']')
	return at
}

func (t *text) floats() (list []float32) {
	for open := t.open('[', ']'); open; open = t.next(']') {
		list = append(list, float32(t.number(32)))
	}
	t.bad = t.bad || list == nil
	return list
}

// skip passes a value. It only finds the end: whoever decodes the value checks it.
func (t *text) skip() {
	for depth, inString := 0, false; t.at < len(t.data); t.at++ {
		switch c := t.data[t.at]; {
		case inString && c == '\\':
			t.at++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return
		case c == '}' || c == ']':
			depth--
		}
	}
	t.at, t.bad = len(t.data), true
}
