package console

import (
	"context"
	"net/http"

	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

// passedVerbs are a world's verbs that the page may use as they are. None of them writes.
var passedVerbs = []string{"state", "slots", "find", "shards", "audit"}

func (c *console) pass(r *http.Request, world, verb string) (reply, error) {
	body, err := readBody(r)
	if err != nil {
		return reply{}, err
	}
	request := verbs.Request{World: world, Verb: verb, Format: codec.JSON, Body: body, User: access.NameOf(r)}
	body, failure := verbs.Ask(r.Context(), c.service, request)
	if failure != nil {
		return reply{}, failure
	}
	return reply{contentType: string(codec.JSON), body: body}, nil
}

// clientFor returns a client that asks the service under a request's login.
func (c *console) clientFor(r *http.Request) *client.Client {
	return &client.Client{Direct: func(ctx context.Context, world, verb string, in, out codec.Message) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return verbs.Call(ctx, c.service, verbs.Request{World: world, Verb: verb, User: access.NameOf(r)}, in, out)
	}}
}

// call asks a verb of the request's world.
func (c *console) call(r *http.Request, verb string, in, out codec.Message) error {
	return c.clientFor(r).Call(r.Context(), r.PathValue("world"), verb, in, out)
}

// login answers with the name that the request was let in under, which is empty without an access file.
func login(r *http.Request) (reply, error) { return jsonReply(access.NameOf(r)) }
