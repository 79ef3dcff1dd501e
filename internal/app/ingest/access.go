package ingest

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/server/access"
)

// readAccess refuses to open the service to a network unless it has users and TLS, or is told to.
func (s *Service) readAccess(options Options) (err error) {
	if options.Access != "" {
		if s.guard, err = access.Open(options.Access); err != nil {
			return err
		}
	}
	if s.guard.Certificate() != nil {
		return nil
	}
	if options.NATS != "" {
		options.Listen = ""
	}
	for flag, address := range map[string]string{"--listen": options.Listen, "--http": options.HTTP} {
		if _, _, malformed := net.SplitHostPort(address); malformed != nil || isLoopback(address) {
			continue // Listening says what is wrong with an address.
		} else if !options.Insecure {
			return fmt.Errorf("%s %s would be open to the network without users and TLS; give --access a file from `coppice access init`, or accept that with --insecure", flag, address)
		}
		s.log.Warn("open to the network without users and TLS", "address", address)
	}
	return nil
}

// isLoopback reports whether only this machine can reach a host:port.
func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	resolved, err := net.ResolveIPAddr("ip", host)
	return err == nil && resolved.IP.IsLoopback()
}

// ReloadAccess reads the access file and its certificate again. After an error, the old ones stay in force.
func (s *Service) ReloadAccess() error {
	if s.guard == nil {
		return errors.New("the service was started without --access")
	}
	s.loggingIn.Lock()
	defer s.loggingIn.Unlock()
	if err := s.guard.Reload(); err != nil {
		return err
	}
	if s.broker == nil {
		return nil
	}
	return s.broker.Disconnect(s.guard.Revoked())
}

// reloadAtEach reloads the access file at each signal, until ctx ends.
func (s *Service) reloadAtEach(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := s.ReloadAccess(); err != nil {
			s.log.Error("cannot read the access file again; users and TLS stay as they were", "cause", err)
			continue
		}
		about := []any{"users", len(s.guard.File().Users)}
		if certificate := s.guard.Certificate(); certificate != nil {
			about = append(about, "certificate_expires", certificate.Leaf.NotAfter)
		}
		s.log.Info("read the access file again", about...)
	}
}

// guardBroker returns how to give an embedded server the users, and how ingest itself logs in there.
func (s *Service) guardBroker() (func(*server.Options), []nats.Option) {
	if s.guard == nil {
		return nil, nil
	}
	logins := brokerLogins{guard: s.guard, ownToken: rand.Text(), loggingIn: &s.loggingIn}
	return func(config *server.Options) {
		config.CustomClientAuthentication = logins
		config.TLSConfig = s.guard.ServerTLS()
	}, []nats.Option{nats.Token(logins.ownToken)}
}

// brokerLogins lets the users of the access file that is in force into the embedded server.
type brokerLogins struct {
	guard *access.Guard
	// ownToken is that of ingest's own connections, which may do everything.
	ownToken  string
	loggingIn *sync.RWMutex
}

// Check implements [server.Authentication].
func (l brokerLogins) Check(conn server.ClientAuthentication) bool {
	given := conn.GetOpts()
	if subtle.ConstantTimeCompare([]byte(given.Token), []byte(l.ownToken)) == 1 {
		return true
	}
	l.loggingIn.RLock()
	defer l.loggingIn.RUnlock()
	user, grantID := l.guard.Admit(given.Username, given.Password)
	if user == nil {
		return false
	}
	publish, subscribe := user.Subjects()
	// By this name, a reload finds the connections of a secret that has lost its rights.
	conn.RegisterUser(&server.User{Username: grantID, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: publish},
		Subscribe: &server.SubjectPermission{Allow: subscribe},
	}})
	return true
}
