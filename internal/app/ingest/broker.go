package ingest

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/base/natsserver"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/server/natsapi"
)

const (
	brokerTimeout = 2 * time.Second
	minPayload    = 1 << 20
)

// connect reaches the NATS server that options name, or embeds one.
func (s *Service) connect(options Options) (err error) {
	open := func(more ...nats.Option) (*nats.Conn, error) { return options.Login.Connect(options.NATS, more...) }
	var login []nats.Option
	if options.NATS == "" {
		config := natsserver.Options{Listen: options.Listen, Log: s.log}
		config.Configure, login = s.guardBroker()
		if options.Feed.On || options.Cluster.On {
			config.StoreDir = filepath.Join(options.Data, "feed")
		}
		server, err := natsserver.Start(config)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		s.onStop(server.Close)
		s.broker = server
		s.url = server.URL()
		open = func(more ...nats.Option) (*nats.Conn, error) {
			return bus.Connect(bus.DefaultURL, append(more, server.InProcess())...)
		}
		s.backlog = &natsapi.Backlog{Limit: s.memory.Unread(), Measure: server.Unsent}
	}
	s.dial = func(name string) (*nats.Conn, error) {
		conn, err := open(append([]nats.Option{nats.Name(name), client.LogOutages(s.log)}, login...)...)
		if err != nil {
			return nil, broker.IfUnreachable(err, "start that server, or leave out --nats to embed one")
		}
		s.onStop(conn.Close)
		return conn, nil
	}
	if s.conn, err = s.dial("coppice ingest"); err != nil || options.NATS == "" {
		return err
	}
	s.url = client.Address(s.conn)
	return checkBroker(s.conn, options)
}

// checkBroker refuses a NATS server on which this ingest would go wrong.
func checkBroker(conn *nats.Conn, options Options) error {
	if conn.MaxPayload() < minPayload {
		return fmt.Errorf("the NATS server's max_payload is %d; set it to 1MB or more", conn.MaxPayload())
	}
	if options.Cluster.On {
		return checkClusterVersion(conn.ConnectedServerVersion())
	}
	// Two services with different data would each take some of the batches.
	if _, err := conn.Request(bus.Subject(bus.NoWorld, "worlds"), []byte(`{"owed": true}`), brokerTimeout); err == nil {
		return errors.New("another ingest already answers on this NATS server; stop it, or use another server or account")
	}
	return nil
}

// checkClusterVersion refuses a server without batched direct get, on which a node would never catch up.
// A version that can't be read passes, since only a later server would write it otherwise.
func checkClusterVersion(version string) error {
	var major, minor int
	read, _ := fmt.Sscanf(version, "%d.%d", &major, &minor) // The count says all.
	if read == 2 && (major < 2 || major == 2 && minor < 11) {
		return fmt.Errorf("the NATS server is version %s, from which a node can't read a stream in batches; "+
			"upgrade all of the cluster's servers to 2.11 or later", version)
	}
	return nil
}

func (s *Service) serveNATS(Options) error {
	server, err := natsapi.Serve(s.conn, s.verbs, s.guard, s.backlog, s.log)
	if err == nil {
		s.onStop(server.Close)
	}
	return err
}
