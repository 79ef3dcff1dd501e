// Package codec turns the schema's messages into JSON or protobuf and back.
//
// Decoding events is a large part of the cost of a write, so the usual ones have a fast path, which decoder explains.
// A server also decodes each request into an [Arena], whose memory is used again for the next.
package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// Message is a message of the schema.
type Message interface {
	proto.Message
	MarshalVT() ([]byte, error)
	UnmarshalVT(data []byte) error
}

// Format is an encoding, named by its content type.
type Format string

// The two encodings.
const (
	JSON     Format = "application/json"
	Protobuf Format = "application/protobuf"
)

// FormatOf reads a Content-Type header. Anything but protobuf is JSON.
func FormatOf(contentType string) Format {
	mediaType, _, _ := strings.Cut(contentType, ";")
	switch strings.ToLower(strings.TrimSpace(mediaType)) {
	case string(Protobuf), "application/x-protobuf":
		return Protobuf
	default:
		return JSON
	}
}

// Marshal encodes m. JSON comes on one line, with the schema's field names.
func (f Format) Marshal(m Message) ([]byte, error) {
	if f == Protobuf {
		return m.MarshalVT()
	}
	loose, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(m)
	if err != nil {
		return nil, err
	}
	// protojson varies its spaces on purpose; scripts that read ours need not.
	compact := bytes.NewBuffer(make([]byte, 0, len(loose)))
	err = json.Compact(compact, loose)
	return compact.Bytes(), err
}

// Unmarshal decodes data into an empty m. In JSON an unknown field is an error,
// and no data is an empty message. The error is an Invalid *events.Error.
func (f Format) Unmarshal(data []byte, m Message) error {
	d := decoder{names: nameCaches.Get().(*nameCache)}
	defer nameCaches.Put(d.names)
	return d.unmarshal(f, data, m)
}

func (d *decoder) unmarshal(f Format, data []byte, into Message) error {
	if f == Protobuf {
		return d.unmarshalProtobuf(data, into)
	}
	return d.unmarshalJSON(data, into)
}

func (d *decoder) unmarshalProtobuf(data []byte, into Message) error {
	var err error
	if batch, isBatch := into.(*events.Batch); isBatch {
		const eventsField = 3
		batch.Events, err = d.eventsFromProtobuf(data, eventsField, batch)
	} else {
		err = into.UnmarshalVT(data)
	}
	if err != nil {
		name := proto.MessageName(into).Name()
		return events.Errorf(events.Invalid, "the body is not a protobuf %s: %s", name, reason(err))
	}
	return nil
}

func (d *decoder) unmarshalJSON(data []byte, into Message) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	batch, isBatch := into.(*events.Batch)
	if isBatch {
		decoded := d.batchFromJSON(data, batch)
		if decoded {
			return nil
		}
	}
	err := protojson.Unmarshal(data, into)
	if err == nil {
		return nil
	}
	if !json.Valid(data) {
		return events.Errorf(events.Invalid, "malformed JSON: %s", reason(err))
	}
	if isBatch {
		if located := locateInBatch(data); located != nil {
			return located
		}
	}
	return events.Errorf(events.Invalid, "%s", reason(err))
}

// locateInBatch finds the event that doesn't decode, if it is an event that doesn't.
func locateInBatch(data []byte) *events.Error {
	var batch struct {
		Events []json.RawMessage `json:"events"`
	}
	_ = json.Unmarshal(data, &batch) // If they are no list, there is no event to blame.
	for i, raw := range batch.Events {
		if err := protojson.Unmarshal(raw, new(events.Event)); err != nil {
			text := reason(err)
			if _, afterPosition, ok := strings.Cut(text, "): "); ok {
				text = afterPosition
			}
			located := events.Errorf(events.Invalid, "events[%d]: %s", i, text)
			located.Index = new(uint32(i))
			return located
		}
	}
	return nil
}

// reason strips the library's prefix, and cuts short an error that quotes a long value.
func reason(err error) string {
	text := strings.TrimLeft(strings.TrimPrefix(err.Error(), "proto:"), " \u00a0")
	return fmt.Sprintf("%.300s", strings.ToValidUTF8(text, "?"))
}
