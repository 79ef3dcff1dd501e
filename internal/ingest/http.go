package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/coppice/coppice/ops/console"
)

const httpTimeout = 10 * time.Second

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
	routes.Handle("GET /metrics", s.metrics())
	host, _, _ := net.SplitHostPort(options.HTTP) // Listen has accepted it.
	routes.Handle("/", console.New(s.verbs, s.log, host))
	server := &http.Server{
		Handler: routes, ReadTimeout: httpTimeout, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // It ends only with the shutdown below.
	}()
	s.httpURL = "http://" + listener.Addr().String()
	s.onStop(func() {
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
	default:
		fmt.Fprintln(w, "ready")
	}
}
