package verbs

import (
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

// Gate counts the bytes of the requests in progress. A world may hold as many as are
// left free, so however many worlds are noisy, a quiet one finds room. The zero Gate is empty.
type Gate struct {
	mu     sync.Mutex
	held   int
	worlds map[string]int
}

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
	weight := len(r.Body) + requestOverhead
	if g.worlds[r.World]+weight > maxHeldBytes-g.held-weight {
		return events.Errorf(events.Overloaded, "the service holds as many of this world's requests as it may; wait a moment and send this one again")
	} else if g.worlds == nil {
		g.worlds = map[string]int{}
	}
	g.held, g.worlds[r.World] = g.held+weight, g.worlds[r.World]+weight
	return nil
}

// Leave frees a request's room.
func (g *Gate) Leave(r Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	weight := len(r.Body) + requestOverhead
	if g.held, g.worlds[r.World] = g.held-weight, g.worlds[r.World]-weight; g.worlds[r.World] == 0 {
		delete(g.worlds, r.World)
	}
}
