package bus

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
)

// DefaultURL is where ingest listens unless told otherwise.
const DefaultURL = "nats://127.0.0.1:4222"

// Connect opens a connection to one of the comma-separated urls. It fails at
// once if none answers; after that it reconnects for as long as it is open.
// options come after its own, and so win.
//
// A user's inbox is _INBOX.<name>, which is all that Coppice's roles may subscribe to.
func Connect(urls string, options ...nats.Option) (*nats.Conn, error) {
	own := []nats.Option{
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond),
		// Requests are retried by their senders; a buffered copy would only arrive late.
		nats.ReconnectBufSize(-1),
		// A server that hangs is left for another after some ten seconds.
		nats.PingInterval(3 * time.Second),
	}
	conn, err := nats.Connect(urls, append(append(own, options...), ownInbox(urls))...)
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("NATS at %s refuses the login: %w; give a user and its secret, as in nats://NAME:SECRET@HOST", withoutSecrets(urls), err)
	}
	if errors.Is(err, nats.ErrTLS) {
		return nil, fmt.Errorf("cannot trust NATS at %s: %w; give its certificate with --ca or nats.RootCAs, and a host that it names", withoutSecrets(urls), err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach NATS at %s: %w", withoutSecrets(urls), withoutURL(err))
	}
	return conn, nil
}

func ownInbox(urls string) nats.Option {
	return func(options *nats.Options) error {
		name := options.User
		if login := firstLogin.FindStringSubmatch(urls); login != nil {
			name = login[1]
		}
		if options.InboxPrefix == "" && events.CheckWorld(name) == nil { // Users are named as worlds are.
			options.InboxPrefix = "_INBOX." + name
		}
		return nil
	}
}

var firstLogin = regexp.MustCompile(`^\s*(?:\w+://)?([^:/@,]+):[^@]*@`)

// withoutSecrets keeps only what follows the last login, since a secret may hold any separator.
func withoutSecrets(urls string) string { return urls[strings.LastIndex(urls, "@")+1:] }

// withoutURL drops the address, and any password in it, that a parse error quotes.
func withoutURL(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok { // A secret with a comma in it is taken for a host.
		return errors.New(lookup.Err)
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return errors.New("not a URL such as " + DefaultURL)
	}
	return err
}
