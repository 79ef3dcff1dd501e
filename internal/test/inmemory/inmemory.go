// Package inmemory runs the service's verbs inside a test, with no broker, no
// background work and, where the system allows, no disk.
//
// It is the real code from the verb to the store. Only the compactor is driven by
// the test, one pass at a time, so a run depends on nothing but what it is sent.
package inmemory

import (
	"context"
	"log/slog"
	"os"
	"slices"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Service is a service that stops with the test. It is for one goroutine.
type Service struct {
	*verbs.Keeper
	t        rapid.TB
	dir      string
	tuning   sequencer.Tuning
	clock    clock.Source
	deciders map[string]*compactor.Decider
}

// Start runs a service with an empty store. The caller must close it.
func Start(t rapid.TB, tuning sequencer.Tuning) *Service {
	t.Helper()
	return StartWithClock(t, tuning, nil)
}

// StartWithClock is [Start] on a machine whose clocks the test runs.
func StartWithClock(t rapid.TB, tuning sequencer.Tuning, source clock.Source) *Service {
	t.Helper()
	// Linux keeps this folder in memory. Elsewhere the store lies with the other temporary files.
	dir, err := os.MkdirTemp("/dev/shm", "coppice-test-")
	if err != nil {
		dir, err = os.MkdirTemp("", "coppice-test-")
	}
	s := &Service{t: t, dir: dir, tuning: tuning, clock: source}
	s.must(err)
	s.open()
	return s
}

func (s *Service) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// logWriter fails the test on anything that the service warns of.
type logWriter struct{ t rapid.TB }

func (w logWriter) Write(line []byte) (int, error) {
	w.t.Errorf("the service logs: %s", line)
	return len(line), nil
}

func (s *Service) open() {
	data, err := store.Open(s.dir)
	s.must(err)
	log := slog.New(slog.NewTextHandler(logWriter{s.t}, &slog.HandlerOptions{Level: slog.LevelWarn}))
	config := verbs.KeeperConfig{Tuning: s.tuning, Clock: s.clock, Memory: verbs.NewMemory(verbs.DefaultMemory), Log: log}
	s.Keeper, err = verbs.NewKeeper(data, config, nil)
	s.must(err)
	s.deciders = map[string]*compactor.Decider{}
}

func (s *Service) stop() {
	s.Keeper.Close()
	s.must(s.Store.Close())
}

// Restart forgets all that isn't in the store.
func (s *Service) Restart() {
	s.stop()
	s.open()
}

// Close stops the service, and deletes its store.
func (s *Service) Close() {
	s.stop()
	s.must(os.RemoveAll(s.dir))
}

// Call sends a request to a verb, in protobuf, and decodes its answer. A refusal is an *events.Error.
func (s *Service) Call(ctx context.Context, world, verb string, request, reply codec.Message) error {
	body, err := request.MarshalVT()
	if err != nil {
		return err
	}
	r := verbs.Request{World: world, Verb: verb, Format: codec.Protobuf, Body: body}
	if refusal := s.Admit(r); refusal != nil {
		return refusal
	}
	answer, refusal := s.Answer(ctx, r)
	if refusal != nil {
		return refusal
	}
	return reply.UnmarshalVT(answer)
}

// Client returns a client that calls the service directly.
func (s *Service) Client() *client.Client { return &client.Client{Direct: s.Call} }

// Owes reports whether a world has clock events that aren't decided, or an alarm that is due.
func (s *Service) Owes(world string) bool {
	s.RingAlarms()
	atOnce, cancel := context.WithCancel(context.Background())
	cancel()
	return slices.ContainsFunc(s.Store.Owed(atOnce), func(head *stored.Head) bool { return head.World == world })
}

// Decide has the compactor make one pass over a world.
func (s *Service) Decide(ctx context.Context, world string) {
	s.t.Helper()
	state, err := s.World(world, 0)
	s.must(err)
	if s.deciders[world] == nil {
		s.deciders[world] = new(compactor.Decider)
	}
	decisions, err := s.deciders[world].Decide(state, s.Designs(), s.Store.Head(world).Decided)
	s.must(err)
	for _, decision := range decisions {
		s.must(s.Call(ctx, world, "decide", decision, new(events.Receipt)))
	}
}

// Settle has the compactor decide all that a world owes.
func (s *Service) Settle(ctx context.Context, world string) {
	s.t.Helper()
	// Each pass closes a build, and no test owes as many.
	const mostPasses = 1000
	for passes := 0; s.Owes(world); passes++ {
		if passes == mostPasses {
			s.t.Fatalf("world %s still owes decisions after %d passes", world, passes)
		}
		s.Decide(ctx, world)
	}
}
