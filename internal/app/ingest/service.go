// Package ingest puts the parts of the service together, starts them and drains them.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/base/natsserver"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/natsapi"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/backup"
	"github.com/coppice/coppice/internal/storage/store"
)

// Options say how a Service runs.
type Options struct {
	// Data is the data folder.
	Data string
	// Listen is the embedded NATS server's host:port, unless NATS names servers to use.
	Listen, NATS string
	// HTTP is the host:port of the verbs, the console, the metrics and the health checks; "" is none.
	HTTP string
	// HTTPHosts are further names by which a browser may reach that address.
	HTTPHosts []string
	// Login is that for the servers that NATS names.
	Login broker.Login
	// Access names the file of users and TLS. Without one that has TLS, only Insecure allows an address beyond loopback.
	Access   string
	Insecure bool
	// Reloads, if set, has [Run] read that file again at each signal.
	Reloads <-chan os.Signal
	// ExternalCompactor leaves the decisions to another process.
	ExternalCompactor bool
	Feed              feed.Options
	// Retain is the age past which history is trimmed; 0 keeps all of it.
	Retain  time.Duration
	Backup  backup.Options
	Cluster cluster.Options
	// MaxMemory, in bytes, covers caches and requests; 0 is verbs.DefaultMemory.
	MaxMemory int64
	// Log may be nil.
	Log    *slog.Logger
	Tuning sequencer.Tuning
	// Clock is nil for the machine's.
	Clock clock.Source
}

// Service is a running ingest.
type Service struct {
	log       *slog.Logger
	guard     *access.Guard
	memory    *verbs.Memory
	telemetry *telemetry.Telemetry
	data      *store.Store
	node      *cluster.Node
	verbs     *verbs.Drain
	conn      *nats.Conn
	// broker and backlog are nil unless the broker is embedded.
	broker  *natsserver.Server
	backlog *natsapi.Backlog
	// loggingIn is read-locked while that broker lets a user in, so that no reload overlooks the connection.
	loggingIn sync.RWMutex
	// dial opens a further connection, which closes with the service.
	dial    func(name string) (*nats.Conn, error)
	url     string
	httpURL string
	ready   atomic.Bool

	// stops undo the steps of the start, and run in reverse.
	stops []func() error
	close func() error
}

// Start returns once the service answers requests.
func Start(options Options) (*Service, error) { return start(context.Background(), options) }

func start(ctx context.Context, options Options) (*Service, error) {
	s := &Service{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	s.memory = verbs.NewMemory(cmp.Or(options.MaxMemory, verbs.DefaultMemory))
	s.close = sync.OnceValue(s.stop)
	startKeepers := func(options Options) error { return s.startKeepers(ctx, options) }
	for _, step := range []func(Options) error{s.readAccess, s.lockData, s.startTelemetry, s.connect, startKeepers, s.serveHTTP, s.serveNATS} {
		if err := step(options); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.ready.Store(true)
	return s, nil
}

func (s *Service) onStop(stop func()) {
	s.stops = append(s.stops, func() error { stop(); return nil })
}

// runUntilStop has a stop end work's context, and wait for it.
func (s *Service) runUntilStop(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	s.onStop(func() { cancel(); running.Wait() })
}

// URL is the address of the NATS server.
func (s *Service) URL() string { return s.url }

// HTTPURL is the address of the HTTP server, or "".
func (s *Service) HTTPURL() string { return s.httpURL }

// Close takes no more requests, answers those in progress, and releases everything.
func (s *Service) Close() error { return s.close() }

func (s *Service) stop() (err error) {
	s.ready.Store(false)
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

// Run runs a service until ctx ends, and drains it.
func Run(ctx context.Context, options Options) error {
	s, err := start(ctx, options)
	if err != nil {
		return err
	}
	s.runUntilStop(func(ctx context.Context) { paceCollector(ctx, s.memory.Limit) })
	s.runUntilStop(func(ctx context.Context) { s.reloadAtEach(ctx, options.Reloads) })
	s.log.Info("ready", "nats", s.url, "http", s.httpURL, "data", options.Data,
		"max_memory", new(program.Size(s.memory.Limit)))
	<-ctx.Done()
	if err := s.Close(); err != nil {
		return err
	}
	s.log.Info("stopped")
	return nil
}
