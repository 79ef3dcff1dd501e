package ingest

import (
	"crypto/rand"
	"fmt"
	"net"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/server/access"
)

// readAccess refuses to open the service to a network unless it has users and TLS, or is told to.
func (s *Service) readAccess(options Options) (err error) {
	if options.Access != "" {
		if s.access, err = access.Read(options.Access); err != nil {
			return err
		}
	}
	if s.tls, err = s.access.ServerTLS(); err != nil || s.tls != nil {
		return err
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

// guardBroker returns how to give an embedded server the users, and how ingest itself logs in there.
func (s *Service) guardBroker() (func(*server.Options), []nats.Option) {
	if s.access == nil {
		return nil, nil
	}
	own := &server.User{Username: "ingest-" + rand.Text(), Password: rand.Text()}
	return func(config *server.Options) {
		config.Users, config.TLSConfig = []*server.User{own}, s.tls
		for _, u := range s.access.Users {
			publish, subscribe := u.Subjects()
			config.Users = append(config.Users, &server.User{Username: u.Name, Password: u.Secret, Permissions: &server.Permissions{
				Publish: &server.SubjectPermission{Allow: publish}, Subscribe: &server.SubjectPermission{Allow: subscribe},
			}})
		}
	}, []nats.Option{nats.UserInfo(own.Username, own.Password)}
}
