// Package streams reaches JetStream, and says why that refuses a stream.
package streams

import (
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Open returns the JetStream of a domain or, for "", that of the connection's own server.
func Open(conn *nats.Conn, domain string, options ...jetstream.JetStreamOpt) (jetstream.JetStream, error) {
	if domain == "" {
		return jetstream.New(conn, options...)
	}
	return jetstream.NewWithDomain(conn, domain, options...)
}

// APIPrefix begins the subjects of the requests to that JetStream.
func APIPrefix(domain string) string {
	if domain == "" {
		return jetstream.DefaultAPIPrefix
	}
	return "$JS." + domain + ".API."
}

// The server's codes that nats.go has no names for.
const (
	accountResourcesExceeded jetstream.ErrorCode = 10002
	tooManyStreams           jetstream.ErrorCode = 10027
	tooLittleStorage         jetstream.ErrorCode = 10047
	replicasWithoutCluster   jetstream.ErrorCode = 10074
	maxBytesRequired         jetstream.ErrorCode = 10113
	noLimitsForReplicas      jetstream.ErrorCode = 10120
	maxBytesTooLarge         jetstream.ErrorCode = 10122
)

// Remedy returns what cures a refusal that waiting won't, or else "". sizeFlag is the flag that sizes the stream.
func Remedy(err error, sizeFlag string) string {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return ""
	}
	switch refusal.ErrorCode {
	case maxBytesRequired:
		return "the NATS account requires a size for each stream, so give " + sizeFlag
	case accountResourcesExceeded, tooLittleStorage, maxBytesTooLarge:
		return "the NATS account or server has no room for such a stream, so lower " + sizeFlag + " or raise its limits"
	case tooManyStreams:
		return "raise the NATS account's limit of streams"
	case replicasWithoutCluster:
		return "a stream with replicas needs a cluster of as many NATS servers"
	case noLimitsForReplicas:
		return "give the NATS account JetStream limits for that number of replicas"
	case jetstream.JSErrCodeJetStreamNotEnabledForAccount:
		return "turn JetStream on for the NATS account"
	default:
		return ""
	}
}

// Silence says what to check if JetStream doesn't answer.
func Silence(domain string) string {
	const permitted = "and that this NATS user may publish to "
	if domain == "" {
		return "check that JetStream is on, or name its domain with --js-domain, " + permitted + APIPrefix("") + ">"
	}
	return "check that JetStream is on in the domain " + domain + ", " + permitted + APIPrefix(domain) + ">"
}
