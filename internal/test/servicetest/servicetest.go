// Package servicetest runs the real service for tests: a NATS server on loopback, and a bbolt file.
package servicetest

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/server/compactor"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = time.Minute

// Service is a running service and a client of it. It stops with the test.
type Service struct {
	*ingest.Service
	Client  *client.Client
	Options ingest.Options
	t       testing.TB
}

// Start runs a service on a free port and, unless options name one, in a new folder.
func Start(t testing.TB, options ingest.Options) *Service {
	t.Helper()
	if options.Data == "" {
		options.Data = t.TempDir()
	}
	options.Listen, options.Log = "127.0.0.1:0", slog.New(slog.NewTextHandler(t.Output(), nil))
	s := &Service{Options: options, t: t}
	s.Resume()
	t.Cleanup(s.Stop)
	s.Options.Listen = strings.TrimPrefix(s.URL(), "nats://")
	s.Client = Connect(t, s.URL())
	return s
}

// Connect returns a client that closes with the test.
func Connect(t testing.TB, url string) *client.Client {
	t.Helper()
	conn, err := bus.Connect(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return &client.Client{Conn: conn, Patience: Patience}
}

// Stop drains the service.
func (s *Service) Stop() {
	s.t.Helper()
	if err := s.Close(); err != nil {
		s.t.Error(err)
	}
}

// Resume starts a stopped service again, on its folder and port.
func (s *Service) Resume() {
	s.t.Helper()
	resumed, err := ingest.Start(s.Options)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Service = resumed
}

// StartCompactor runs an external compactor until the test ends or stop is called.
func (s *Service) StartCompactor() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	url := s.URL()
	running.Go(func() {
		if err := compactor.RunExternal(ctx, url, broker.Login{}, s.Options.Log); err != nil {
			s.t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

// Write sends one batch that must be stored, and waits until its clock events are decided.
func (s *Service) Write(world string, list ...*events.Event) *events.Receipt {
	s.t.Helper()
	receipt, err := s.Client.Write(s.t.Context(), world, &events.Batch{Shard: "test", Events: list})
	if err != nil {
		s.t.Fatal(err)
	}
	if receipt.Seq > 0 {
		AwaitDecided(s.t, s.Client, world)
	}
	return receipt
}

// AwaitDecided waits until a world owes no decision.
func AwaitDecided(t testing.TB, c *client.Client, world string) {
	t.Helper()
	Eventually(t, "the compactor has decided for "+world, func() bool {
		owed, err := c.Worlds(t.Context(), &events.WorldsRequest{Owed: true})
		if err != nil {
			t.Fatal(err)
		}
		return !slices.ContainsFunc(owed.Worlds, func(w *events.WorldInfo) bool { return w.World == world })
	})
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	poll, deadline := time.NewTicker(time.Millisecond), time.Now().Add(Patience)
	defer poll.Stop()
	for !holds() {
		if now := <-poll.C; now.After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Log returns a world's events after a seq.
func Log(t testing.TB, c *client.Client, world string, after uint64) []*events.Event {
	t.Helper()
	var all []*events.Event
	for {
		page, err := c.Read(t.Context(), world, &events.ReadRequest{After: after})
		if err != nil {
			t.Fatal(err)
		}
		if all, after = append(all, page.Events...), page.Through; after == page.Seq {
			return all
		}
	}
}
