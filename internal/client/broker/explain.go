package broker

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// unreachable marks a failure to connect for which the login is not to blame.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// IfUnreachable adds a remedy to a failure of [Login.Connect], unless that has named its own.
func IfUnreachable(err error, remedy string) error {
	if _, is := errors.AsType[unreachable](err); is {
		return fmt.Errorf("%w; %s", err, remedy)
	}
	return err
}

// explain replaces the remedy of a failure of bus.Connect, which knows of no flags.
func (l Login) explain(urls string, err error) error {
	cause := cmp.Or(errors.Unwrap(err), err)
	if remedy := l.remedyFor(cause); remedy != "" {
		// A secret may hold any separator, so only what follows the last login is shown.
		return fmt.Errorf("cannot use NATS at %s: %w; %s", urls[strings.LastIndex(urls, "@")+1:], cause, remedy)
	}
	if errors.Is(err, nats.ErrTLS) {
		return err
	}
	if errors.Is(cause, io.EOF) && !l.TLSFirst {
		err = fmt.Errorf("%w (a server with handshake_first needs --tlsfirst)", err)
	}
	return unreachable{err}
}

// remedyFor returns "" for a cause that bus.Connect explains well.
func (l Login) remedyFor(cause error) string {
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](cause)
	failure, _ := errors.AsType[*net.OpError](cause)
	// crypto/tls gives an alert from the other side no type of its own.
	isAlert := failure != nil && failure.Op == "remote error"
	isCutAfterHandshake := errors.Is(cause, nats.ErrTLS) && strings.Contains(cause.Error(), "after TLS handshake")
	switch {
	case isNotTLS && l.TLSFirst:
		return "the server doesn't begin with TLS, so leave out --tlsfirst"
	case (isAlert || isCutAfterHandshake) && l.Certificate == "":
		return "the server wants a client's certificate, so give --tlscert and --tlskey"
	case isAlert || isCutAfterHandshake:
		return "the server doesn't accept the certificate of --tlscert, so check its issuer and its dates"
	case failure != nil && failure.Op == "read" && failure.Timeout() && !l.TLSFirst:
		return "the server takes the connection and doesn't greet; if it has handshake_first, give --tlsfirst"
	case errors.Is(cause, nats.ErrSecureConnWanted):
		return "the server has no TLS, so use nats://, and leave out --ca, --tlscert and their NATS_ variables"
	case errors.Is(cause, nats.ErrNkeysNotSupported):
		return "the server has no NKey users, so leave out --nkey and NATS_NKEY"
	case errors.Is(cause, nats.ErrAuthorization), errors.Is(cause, nats.ErrAuthExpired):
		return l.remedyForRefusal()
	case errors.Is(cause, nats.ErrMaxAccountConnectionsExceeded):
		return "raise the NATS account's limit of connections"
	}
	return ""
}

// remedyForRefusal goes by what was given, since a server never says why it refuses a login.
func (l Login) remedyForRefusal() string {
	switch {
	case l.NKey != "":
		return "the server has no user with the public key of --nkey"
	case l.Creds == "":
		return "give a user and its secret, as in nats://NAME:SECRET@HOST, or --creds for a server in operator mode"
	}
	claims, err := claimsIn(l.Creds)
	if err == nil && claims.Expires > 0 && claims.Expires <= time.Now().Unix() {
		expiry := time.Unix(claims.Expires, 0).UTC().Format(time.RFC3339)
		return fmt.Sprintf("the credentials in %s expired at %s, so have them issued anew", l.Creds, expiry)
	}
	return fmt.Sprintf("check that the server is in operator mode, knows the account of %s, and hasn't revoked its user", l.Creds)
}
