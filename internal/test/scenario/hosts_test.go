package scenario

import (
	"testing"
	"time"

	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// host is a way to run the service under a script.
type host interface {
	restart()
	// holdDecisions stops the compactor, or starts it again, where that can be done.
	holdDecisions(hold bool)
	// settle returns once all is decided that the compactor is let to.
	settle(t *testing.T)
}

// hosts start a service that stops with the test.
var hosts = map[string]func(*testing.T, clock.Source) (host, *client.Client){
	"memory":   startInMemory,
	"hosted":   onTheBus(ingest.Options{}),
	"external": onTheBus(ingest.Options{ExternalCompactor: true}),
	"cluster":  onTheBus(ingest.Options{Cluster: cluster.Options{On: true, Node: "a", Partitions: 2, Replicas: 1}}),
	// Nearly every step then meets a world that has just come out of a snapshot.
	"forgetful": onTheBus(ingest.Options{Tuning: sequencer.Tuning{MinTail: 1, TailFactor: 1e-9, Idle: time.Millisecond}}),
}

type memoryHost struct {
	service *inmemory.Service
	held    bool
}

func startInMemory(t *testing.T, source clock.Source) (host, *client.Client) {
	s := inmemory.StartWithClock(t, sequencer.Tuning{}, source)
	t.Cleanup(s.Close)
	return &memoryHost{service: s}, s.Client()
}

func (h *memoryHost) restart() { h.service.Restart() }

func (h *memoryHost) holdDecisions(hold bool) { h.held = hold }

func (h *memoryHost) settle(t *testing.T) {
	if !h.held {
		h.service.Settle(t.Context(), worldName)
	}
}

type busHost struct {
	service *servicetest.Service
	// stopCompactor is nil unless an external compactor runs.
	stopCompactor func()
}

func onTheBus(options ingest.Options) func(*testing.T, clock.Source) (host, *client.Client) {
	return func(t *testing.T, source clock.Source) (host, *client.Client) {
		options := options
		options.Clock = source
		h := &busHost{service: servicetest.Start(t, options)}
		h.holdDecisions(false)
		return h, h.service.Client
	}
}

func (h *busHost) restart() {
	h.service.Stop()
	h.service.Resume()
}

func (h *busHost) holdDecisions(hold bool) {
	switch {
	case !h.service.Options.ExternalCompactor:
	case hold:
		h.stopCompactor()
		h.stopCompactor = nil
	default:
		h.stopCompactor = h.service.StartCompactor()
	}
}

func (h *busHost) settle(t *testing.T) {
	if !h.service.Options.ExternalCompactor || h.stopCompactor != nil {
		servicetest.AwaitDecided(t, h.service.Client, worldName)
	}
}
