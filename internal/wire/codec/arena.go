package codec

import (
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/events"
)

// Arena decodes a message into memory that it takes back, to use for the next one. Memory that has just been used is
// still in the processor's cache, and gives the garbage collector nothing to do.
//
// The price is a rule: after [Arena.Release], nothing may point to a decoded event, to its body, or to the body's At or
// RemovedAt. Whoever keeps those must copy them. Strings and all other lists are allocated as usual, and may be kept.
//
// In tests, Release poisons the memory instead of using it again, so that a breach of the rule shows.
//
// An Arena is not safe for concurrent use.
type Arena struct {
	decoder decoder
	poisons bool
}

var arenas = sync.Pool{New: func() any { return newReusableArena() }}

func newReusableArena() *Arena {
	return &Arena{decoder: decoder{names: new(nameCache)}}
}

// NewArena returns an arena for one message. The caller must release it.
func NewArena() *Arena {
	if poisonsArenas() {
		return newPoisoningArena()
	}
	return arenas.Get().(*Arena)
}

// Unmarshal is [Format.Unmarshal], but m is good only until Release.
func (a *Arena) Unmarshal(f Format, data []byte, m Message) error {
	return a.decoder.unmarshal(f, data, m)
}

// DecodeEvents decodes a message that has a list of events, which is the given field. They are good only until Release.
// The rest goes into head.
func (a *Arena) DecodeEvents(data []byte, field protowire.Number, head merger) ([]*events.Event, error) {
	return a.decoder.eventsFromProtobuf(data, field, head)
}

// Release takes the memory back. The arena must not be used again.
func (a *Arena) Release() {
	if a.poisons {
		a.poison()
		return
	}
	a.reset()
	arenas.Put(a)
}

func (a *Arena) reset() {
	a.decoder.removals.reset()
	a.decoder.changes.reset()
	a.decoder.additions.reset()
	a.decoder.undoings.reset()
}
