package verbs

import (
	"cmp"
	"context"
	"sync"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/telemetry"
)

const (
	// maxHeldBytes bounds the memory of requests in progress, each counted with requestOverhead.
	maxHeldBytes    = 256 << 20
	requestOverhead = 4 << 10
)

// Gate is the service's admission control. It bounds the bytes of the requests in progress, and shares them fairly.
//
// There is one rule: a request is admitted only if its world then holds no more bytes than are left free. One noisy
// world can thus take half of the room, two a third each, and so on, and a quiet one still finds some.
//
// The zero Gate is empty, and ready for use.
type Gate struct {
	// limit is maxHeldBytes if it is 0.
	limit int
	// mu guards the fields below.
	mu sync.Mutex
	// held is the sum of worlds, which has the bytes of each world that holds any.
	held   int
	worlds map[string]int
}

// NewGate returns a further gate as wide as a memory's own, for requests on their way to that one.
func NewGate(m *Memory) *Gate { return &Gate{limit: gateBytes(m.Limit)} }

func gateBytes(memoryLimit int64) int { return int(min(memoryLimit/4, maxHeldBytes)) }

func weightOf(r Request) int { return len(r.Body) + requestOverhead }

// Admit reserves room for a request, or refuses it as Overloaded and counts that.
func (g *Gate) Admit(r Request, observer *telemetry.Telemetry) *events.Error {
	refusal := g.enter(r)
	if refusal != nil {
		observer.Answered(context.Background(), label(r.Verb), refusal)
	}
	return refusal
}

func (g *Gate) enter(r Request) *events.Error {
	g.mu.Lock()
	defer g.mu.Unlock()
	weight := weightOf(r)
	share := g.worlds[r.World] + weight
	free := cmp.Or(g.limit, maxHeldBytes) - g.held - weight
	if share > free {
		return events.Errorf(events.Overloaded,
			"the service holds as many of this world's requests as it may; wait a moment and send this one again")
	}
	if g.worlds == nil {
		g.worlds = map[string]int{}
	}
	g.worlds[r.World] = share
	g.held += weight
	return nil
}

// Leave frees a request's room.
func (g *Gate) Leave(r Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	weight := weightOf(r)
	g.held -= weight
	g.worlds[r.World] -= weight
	if g.worlds[r.World] == 0 {
		delete(g.worlds, r.World)
	}
}
