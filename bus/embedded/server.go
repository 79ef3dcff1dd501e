// Package embedded runs a NATS server inside the process.
package embedded

import (
	"log/slog"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/base/natsserver"
)

// Options say how a Server runs.
type Options struct {
	// Listen is host:port. Port 0 takes a free one.
	Listen string
	// Log gets the server's warnings and errors; nil drops them.
	Log *slog.Logger
	// StoreDir turns JetStream on, with its files in that folder.
	StoreDir string
	// Configure, if set, may change the server's options before it starts, as to give it users.
	Configure func(*server.Options)
}

// Server is a running NATS server.
type Server struct {
	nats *natsserver.Server
}

// Start returns once the server accepts connections.
func Start(options Options) (*Server, error) {
	started, err := natsserver.Start(natsserver.Options(options))
	if err != nil {
		return nil, err
	}
	return &Server{started}, nil
}

// URL is the address for clients.
func (s *Server) URL() string { return s.nats.URL() }

// Connect opens a connection that bypasses the network.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	return bus.Connect(bus.DefaultURL, append(options, s.nats.InProcess())...)
}

// Close stops the server and waits for it.
func (s *Server) Close() { s.nats.Close() }
