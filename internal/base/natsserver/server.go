// Package natsserver runs a NATS server inside the process. bus/embedded is the part of it that users get.
package natsserver

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const startTimeout = 10 * time.Second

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
	nats *server.Server
}

// Start returns once the server accepts connections.
func Start(options Options) (*Server, error) {
	host, portText, err := net.SplitHostPort(options.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:4222", options.Listen)
	}
	config := &server.Options{Host: host, Port: int(port), NoSigs: true, JetStream: options.StoreDir != "", StoreDir: options.StoreDir}
	if port == 0 {
		config.Port = server.RANDOM_PORT
	}
	if options.Configure != nil {
		options.Configure(config)
	}
	s, err := server.NewServer(config)
	if err != nil {
		return nil, err
	}
	log := newLogger(options.Log)
	s.SetLogger(log, false, false)
	s.Start()
	for deadline := time.Now().Add(startTimeout); !s.ReadyForConnections(20 * time.Millisecond); {
		select {
		case err = <-log.fatal:
		default:
			if time.Now().Before(deadline) {
				continue
			}
			err = errors.New("the server did not start in time")
		}
		s.Shutdown()
		return nil, fmt.Errorf("cannot listen on %s: %w", options.Listen, err)
	}
	return &Server{s}, nil
}

// URL is the address for clients.
func (s *Server) URL() string { return s.nats.ClientURL() }

// InProcess is the option for a connection that bypasses the network.
func (s *Server) InProcess() nats.Option { return nats.InProcessServer(s.nats) }

// Disconnect closes the connections of the users that ends picks, by the names under which they were let in.
func (s *Server) Disconnect(ends func(user string) bool) error {
	list, err := s.nats.Connz(&server.ConnzOptions{Username: true, Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	for _, conn := range list.Conns {
		if ends(conn.AuthorizedUser) {
			_ = s.nats.DisconnectClientByID(conn.Cid) // It fails only for one that has gone meanwhile.
		}
	}
	return nil
}

// Unsent returns the bytes that the server holds for clients that have yet to read them.
func (s *Server) Unsent() int64 {
	list, err := s.nats.Connz(&server.ConnzOptions{Limit: s.nats.NumClients() + 1})
	if err != nil { // Only a wrong option fails it.
		return 0
	}
	var bytes int64
	for _, conn := range list.Conns {
		bytes += int64(conn.Pending)
	}
	return bytes
}

// Close stops the server and waits for it.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}
