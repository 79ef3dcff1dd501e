package ingest

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/internal/client"
)

const (
	brokerTimeout = 2 * time.Second
	minPayload    = 1 << 20
)

func (s *Service) connect(options Options) (err error) {
	name, outages := nats.Name("coppice ingest"), client.LogOutages(s.log)
	if options.NATS != "" {
		if s.conn, err = bus.Connect(options.NATS, name, outages); err != nil {
			return fmt.Errorf("%w; start that server, or leave out --nats to embed one", err)
		}
		s.url = s.conn.ConnectedUrlRedacted()
		s.onStop(s.conn.Close)
		return checkBroker(s.conn, options)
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

// checkBroker refuses a NATS server on which this ingest would go wrong.
func checkBroker(conn *nats.Conn, options Options) error {
	if conn.MaxPayload() < minPayload {
		return fmt.Errorf("the NATS server's max_payload is %d; set it to 1MB or more", conn.MaxPayload())
	}
	if options.Cluster.On {
		return nil
	}
	// Two services with different data would each take some of the batches.
	if _, err := conn.Request(bus.Subject(bus.NoWorld, "worlds"), []byte(`{"owed": true}`), brokerTimeout); err == nil {
		return errors.New("another ingest already answers on this NATS server; stop it, or use another server or account")
	}
	return nil
}
