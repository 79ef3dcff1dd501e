package verbs

import (
	"context"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Ask admits a request and answers it, for a transport that already has a goroutine for each.
func Ask(ctx context.Context, a Answerer, r Request) ([]byte, *events.Error) {
	if refusal := a.Admit(r); refusal != nil {
		return nil, refusal
	}
	return a.Answer(ctx, r)
}

// Call is [Ask] with messages in place of bytes. It fills in the request's format and body.
func Call(ctx context.Context, a Answerer, r Request, in, out codec.Message) (err error) {
	r.Format = codec.Protobuf
	if r.Body, err = in.MarshalVT(); err != nil {
		return err
	}
	body, failure := Ask(ctx, a, r)
	if failure != nil {
		return failure
	}
	return out.UnmarshalVT(body)
}
