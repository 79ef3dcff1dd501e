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
	// pool takes the arena back. Without one, it is poisoned.
	pool *arenaPool
}

// arenaPool has arenas that keep up to maxReused events of each kind from message to message.
type arenaPool struct {
	idle      sync.Pool
	maxReused int
}

// Requests are many at once, so each keeps only a usual batch. Readers of the log are few, and keep a whole record.
var (
	requestArenas = arenaPool{maxReused: 256}
	recordArenas  = arenaPool{maxReused: 2048}
)

// NewArena returns an arena for one message. The caller must release it.
func NewArena() *Arena { return requestArenas.get() }

// NewRecordArena is [NewArena] for a record of the log.
func NewRecordArena() *Arena { return recordArenas.get() }

func (p *arenaPool) get() *Arena {
	if poisonsArenas() {
		return newPoisoningArena()
	}
	if a, ok := p.idle.Get().(*Arena); ok {
		return a
	}
	return p.newArena()
}

func (p *arenaPool) newArena() *Arena {
	return &Arena{decoder: decoder{names: new(nameCache)}, pool: p}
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
	if a.pool == nil {
		a.poison()
		return
	}
	a.reset()
	a.pool.idle.Put(a)
}

func (a *Arena) reset() {
	a.decoder.removals.reset(a.pool.maxReused)
	a.decoder.changes.reset(a.pool.maxReused)
	a.decoder.additions.reset(a.pool.maxReused)
	a.decoder.undoings.reset(a.pool.maxReused)
}
