package ingest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/net/netutil"

	"github.com/coppice/coppice/internal/server/httpapi"
	"github.com/coppice/coppice/ops/console"
)

const (
	// maxHeaderBytes is ample for a token and a trace context.
	maxHeaderBytes = 32 << 10
	// maxConnections bounds their buffers. Further ones wait to be accepted.
	maxConnections = 20_000
)

func (s *Service) serveHTTP(options Options) error {
	if options.HTTP == "" {
		return nil
	}
	listener, err := net.Listen("tcp", options.HTTP)
	if err != nil {
		if cause, ok := errors.AsType[*os.SyscallError](err); ok {
			err = cause.Err
		}
		return fmt.Errorf("cannot listen on %s: %w; choose another address with --http", options.HTTP, err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", s.readyz)
	routes.Handle("GET /metrics", s.telemetry.Handler())
	host, _, _ := net.SplitHostPort(options.HTTP) // Listen has accepted it.
	hosts := append([]string{host}, options.HTTPHosts...)
	routes.Handle("/v1/", httpapi.New(s.verbs, httpapi.Options{
		HasUsers: s.guard != nil, Hosts: hosts, Loopback: isLoopback(listener.Addr().String()), Outgoing: s.memory.Outgoing,
	}))
	routes.Handle("/", s.guard.Login(console.New(s.verbs, s.log, hosts...)))
	server := &http.Server{
		Handler: s.guard.Identify(routes), ReadTimeout: httpapi.SlowClient, IdleTimeout: time.Minute, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return s.verbs.Waits() },
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.httpURL, listener = "http://"+listener.Addr().String(), netutil.LimitListener(listener, maxConnections)
	if config := s.guard.ServerTLS(); config != nil {
		s.httpURL, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, config)
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // It ends only with the shutdown below.
	}()
	s.onStop(func() {
		s.verbs.Close()
		ctx, cancel := context.WithTimeout(context.Background(), brokerTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // Slow clients lose their answers.
		}
		<-served
	})
	return nil
}

func (s *Service) readyz(w http.ResponseWriter, _ *http.Request) {
	switch {
	case !s.ready.Load():
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
	case !s.conn.IsConnected():
		http.Error(w, "not connected to NATS", http.StatusServiceUnavailable)
	case s.node != nil && !s.node.InContact():
		http.Error(w, "the NATS server leads to no quorum; trying others", http.StatusServiceUnavailable)
	case s.node != nil && s.unserved() > 0:
		http.Error(w, "some partitions have halted or are catching up; see `coppice cluster`", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ready")
	}
}

func (s *Service) unserved() int {
	unserved, _ := s.node.Health()
	return unserved
}
