package console

import (
	"context"
	"net/http"

	"github.com/coppice/coppice/internal/codec"
	"github.com/coppice/coppice/internal/service"
)

// passedVerbs are a world's verbs that the page may use. Of them, only rollback writes.
var passedVerbs = []string{"state", "read", "slots", "find", "story", "rollback"}

func (c *console) pass(r *http.Request, world, verb string) (reply, error) {
	body, err := readBody(r)
	if err != nil {
		return reply{}, err
	}
	body, err = c.answer(r.Context(), service.Request{World: world, Verb: verb, Format: codec.JSON, Body: body})
	return reply{contentType: string(codec.JSON), body: body}, err
}

// call asks a verb of the request's world on the console's own behalf.
func (c *console) call(r *http.Request, verb string, in, out codec.Message) error {
	body, err := in.MarshalVT()
	if err != nil {
		return err
	}
	body, err = c.answer(r.Context(), service.Request{World: r.PathValue("world"), Verb: verb, Format: codec.Protobuf, Body: body})
	if err != nil {
		return err
	}
	return out.UnmarshalVT(body)
}

func (c *console) answer(ctx context.Context, request service.Request) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if refusal := c.service.Admit(request); refusal != nil {
		return nil, refusal
	}
	body, failure := c.service.Answer(ctx, request)
	if failure != nil {
		return nil, failure
	}
	return body, nil
}
