package console

import (
	"net/http"

	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

// passedVerbs are a world's verbs that the page may use. Of them, only rollback writes.
var passedVerbs = []string{"state", "read", "slots", "find", "story", "rollback"}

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

// call asks a verb of the request's world on the console's own behalf.
func (c *console) call(r *http.Request, verb string, in, out codec.Message) error {
	if err := r.Context().Err(); err != nil {
		return err
	}
	return verbs.Call(r.Context(), c.service, verbs.Request{World: r.PathValue("world"), Verb: verb}, in, out)
}
