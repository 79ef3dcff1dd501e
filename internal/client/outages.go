package client

import (
	"log/slog"
	"net/url"

	"github.com/nats-io/nats.go"
)

// LogOutages has a long-running program's connection say when it drops, comes back, or is refused something.
func LogOutages(log *slog.Logger) nats.Option {
	return func(options *nats.Options) error {
		options.DisconnectedErrCB = func(_ *nats.Conn, err error) {
			if err != nil { // It is nil when the program closes the connection itself.
				log.Warn("lost NATS; connecting again", "cause", err)
			}
		}
		options.ReconnectedCB = func(conn *nats.Conn) { log.Info("connected again", "nats", Address(conn)) }
		options.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Error("NATS reports an error", "cause", err) }
		// By default two refusals in a row close the connection for good, and the program would idle on.
		options.IgnoreAuthErrorAbort = true
		return nil
	}
}

// Address returns a connection's URL without its login. The library's own redaction leaves a token in.
func Address(conn *nats.Conn) string {
	address, err := url.Parse(conn.ConnectedUrl())
	if err != nil {
		return ""
	}
	return address.Scheme + "://" + address.Host
}
