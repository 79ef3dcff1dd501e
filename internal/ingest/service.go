// Package ingest puts the parts of the service together, starts them and drains them.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/compactor"
	"github.com/coppice/coppice/internal/history"
	"github.com/coppice/coppice/internal/sequencer"
	"github.com/coppice/coppice/internal/service"
	"github.com/coppice/coppice/internal/store"
)

// Options say how a Service runs.
type Options struct {
	// Data is the data folder.
	Data string
	// Listen is the embedded NATS server's host:port, unless NATS names servers to use.
	Listen, NATS string
	// HTTP is the host:port of the health checks and the console; "" is none.
	HTTP string
	// ExternalCompactor leaves the decisions to another process.
	ExternalCompactor bool
	// Log may be nil.
	Log    *slog.Logger
	Tuning sequencer.Tuning
}

// Service is a running ingest.
type Service struct {
	log     *slog.Logger
	verbs   *service.Service
	conn    *nats.Conn
	url     string
	httpURL string
	ready   atomic.Bool

	// stops undo the steps of the start, and run in reverse.
	stops []func() error
	close func() error
}

// Start returns once the service answers requests.
func Start(options Options) (*Service, error) {
	s := &Service{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	s.close = sync.OnceValue(s.stop)
	// The store comes first: its lock is what keeps a second ingest off the folder.
	for _, step := range []func(Options) error{s.startCore, s.connect, s.startBackground, s.serveHTTP, s.serveNATS} {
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

func (s *Service) startCore(options Options) error {
	data, err := store.Open(options.Data)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, data.Close)
	past := history.New(data, s.log)
	writer := sequencer.Start(data, past, s.log, options.Tuning)
	s.onStop(writer.Close)
	s.verbs = service.New(data, past, writer, s.log)
	return nil
}

func (s *Service) connect(options Options) (err error) {
	name, outages := nats.Name("coppice ingest"), client.LogOutages(s.log)
	if options.NATS != "" {
		if s.conn, err = bus.Connect(options.NATS, name, outages); err != nil {
			return fmt.Errorf("%w; start that server, or leave out --nats to embed one", err)
		}
		s.url = s.conn.ConnectedUrlRedacted()
		s.onStop(s.conn.Close)
		return checkBroker(s.conn)
	}
	server, err := embedded.Start(embedded.Options{Listen: options.Listen, Log: s.log})
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.onStop(server.Close)
	if s.conn, err = server.Connect(name, outages); err != nil {
		return err
	}
	s.url = server.URL()
	s.onStop(s.conn.Close)
	return nil
}

func (s *Service) startBackground(options Options) error {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.verbs.KeepIndex(ctx) })
	if !options.ExternalCompactor {
		running.Go(func() { compactor.Run(ctx, service.Hosted{Service: s.verbs}, s.log) })
	}
	s.onStop(func() { cancel(); running.Wait() })
	return nil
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
	s, err := Start(options)
	if err != nil {
		return err
	}
	s.log.Info("ready", "nats", s.url, "http", s.httpURL, "data", options.Data)
	<-ctx.Done()
	if err := s.Close(); err != nil {
		return err
	}
	s.log.Info("stopped")
	return nil
}
