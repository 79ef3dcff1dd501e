package recent

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Text is an event in JSON. It is shared, and must not be changed.
type Text struct {
	Seq  uint64
	JSON []byte

	protobuf []byte
}

// Texts turns events from protobuf into JSON. The watchers of a level ask for the same ones at about the same time, so
// it remembers the last. They go by their bytes, and so are never out of date.
//
// The zero Texts is ready for use, and safe for concurrent use.
type Texts struct {
	// slots is direct-mapped. With maxTextBytes, it holds at most 2 MiB.
	slots [1024]atomic.Pointer[Text]
}

const maxTextBytes = 2 << 10

var textSeed = maphash.MakeSeed()

// of returns the text of an event.
func (t *Texts) of(protobuf []byte) (*Text, error) {
	slot := &t.slots[maphash.Bytes(textSeed, protobuf)%uint64(len(t.slots))]
	if known := slot.Load(); known != nil && bytes.Equal(known.protobuf, protobuf) {
		return known, nil
	}
	event := new(events.Event)
	if err := event.UnmarshalVT(protobuf); err != nil {
		return nil, err
	}
	data, err := codec.JSON.Marshal(event)
	if err != nil {
		return nil, err
	}
	text := &Text{Seq: event.Seq, JSON: data}
	if len(protobuf)+len(data) <= maxTextBytes {
		text.protobuf = bytes.Clone(protobuf)
		slot.Store(text)
	}
	return text, nil
}
