package client

import (
	"context"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/signature"
	"github.com/coppice/coppice/internal/wire/tracing"
)

var protobufHeader = nats.Header{"Content-Type": {string(codec.Protobuf)}}

// message returns a request, with the sender's trace and, if it is a staff action, its signature.
func (c *Client) message(ctx context.Context, world, verb string, body []byte) *nats.Msg {
	request := &nats.Msg{Subject: bus.Subject(world, verb), Header: protobufHeader, Data: body}
	set := func(name, value string) {
		request.Header = maps.Clone(request.Header)
		request.Header.Set(name, value)
	}
	if trace := tracing.From(ctx); trace.Parent != "" {
		set(tracing.ParentHeader, trace.Parent)
		if trace.State != "" {
			set(tracing.StateHeader, trace.State)
		}
	}
	if !signature.Covers(verb) {
		return request
	}
	// Users are named as worlds are, so any other login is only the broker's.
	if name, secret := loginOf(c.Conn); secret != "" && events.CheckWorld(name) == nil {
		set(signature.Header, signature.Sign(name, secret, request.Subject, body, time.Now()))
	}
	return request
}

// loginOf returns what a connection logs in with. As in nats.go, a URL's login comes before that of the options.
func loginOf(conn *nats.Conn) (name, secret string) {
	for _, server := range conn.Opts.Servers {
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		if address, err := url.Parse(server); err == nil && address.User != nil {
			secret, _ = address.User.Password()
			return address.User.Username(), secret
		}
	}
	return conn.Opts.User, conn.Opts.Password
}
