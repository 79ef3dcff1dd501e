package verbs

import (
	"context"
	"sync"

	"github.com/coppice/coppice/events"
)

// Drain stands between the transports and the service, so that a stop can wait for what they have begun.
type Drain struct {
	Inside
	// waits is the context of all requests. Ending it makes those that only wait return.
	waits    context.Context
	endWaits context.CancelFunc

	mu       sync.RWMutex
	shut     bool
	requests sync.WaitGroup
}

// NewDrain returns a drain that is open.
func NewDrain(inside Inside) *Drain {
	d := &Drain{Inside: inside}
	d.waits, d.endWaits = context.WithCancel(context.Background())
	return d
}

// Waits returns the context of all requests, which ends when the drain closes.
func (d *Drain) Waits() context.Context { return d.waits }

// Admit implements [Answerer].
func (d *Drain) Admit(r Request) *events.Error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.shut {
		return events.Errorf(events.Unavailable, "the service is stopping; send the request again")
	}
	refusal := d.Inside.Admit(r)
	if refusal == nil {
		d.requests.Add(1)
	}
	return refusal
}

// Answer implements [Answerer].
func (d *Drain) Answer(ctx context.Context, r Request) ([]byte, *events.Error) {
	defer d.requests.Done()
	return d.Inside.Answer(ctx, r)
}

// Close refuses new requests, and returns once the others have their answers.
func (d *Drain) Close() {
	d.mu.Lock()
	d.shut = true
	d.mu.Unlock()
	d.endWaits()
	d.requests.Wait()
}
