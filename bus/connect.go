package bus

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// DefaultURL is where ingest listens unless told otherwise.
const DefaultURL = "nats://127.0.0.1:4222"

// Connect opens a connection to one of the comma-separated urls. It fails at
// once if none answers; after that it reconnects for as long as it is open.
// options come after its own, and so win.
func Connect(urls string, options ...nats.Option) (*nats.Conn, error) {
	own := []nats.Option{
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond),
		// Requests are retried by their senders; a buffered copy would only arrive late.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(10 * time.Second),
	}
	conn, err := nats.Connect(urls, append(own, options...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot reach NATS at %s: %w", withoutSecrets(urls), withoutURL(err))
	}
	return conn, nil
}

func withoutSecrets(urls string) string {
	var hosts []string
	for address := range strings.SplitSeq(urls, ",") {
		hosts = append(hosts, address[strings.LastIndex(address, "@")+1:])
	}
	return strings.Join(hosts, ",")
}

// withoutURL drops the address, and any password in it, that a parse error quotes.
func withoutURL(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return errors.New("not a URL such as " + DefaultURL)
	}
	return err
}
