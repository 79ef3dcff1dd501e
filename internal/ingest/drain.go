package ingest

import (
	"context"
	"sync"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/service"
)

// drain stands between the transports and the service, so that a stop can wait for what they have begun.
type drain struct {
	service.Inside
	// waits is the context of all requests. Ending it makes those that only wait return.
	waits    context.Context
	endWaits context.CancelFunc

	mu       sync.RWMutex
	shut     bool
	requests sync.WaitGroup
}

func newDrain(inside service.Inside) *drain {
	d := &drain{Inside: inside}
	d.waits, d.endWaits = context.WithCancel(context.Background())
	return d
}

func (d *drain) Admit(r service.Request) *events.Error {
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

func (d *drain) Answer(ctx context.Context, r service.Request) ([]byte, *events.Error) {
	defer d.requests.Done()
	return d.Inside.Answer(ctx, r)
}

// close refuses new requests, and returns once the others have their answers.
func (d *drain) close() {
	d.mu.Lock()
	d.shut = true
	d.mu.Unlock()
	d.endWaits()
	d.requests.Wait()
}
