package main

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// watchSeconds is how long the service may hold a read, as Coppice's own clients ask.
const watchSeconds = 20

// sender makes bare requests, without the retries of Coppice's own client: any failure ends the benchmark.
type sender struct {
	conn   *nats.Conn
	format codec.Format
	header nats.Header
}

func newSender(conn *nats.Conn, format codec.Format) *sender {
	return &sender{conn: conn, format: format, header: nats.Header{"Content-Type": {string(format)}}}
}

func (s *sender) ask(ctx context.Context, world, verb string, data []byte, answer codec.Message) error {
	request := &nats.Msg{Subject: bus.Subject(world, verb), Header: s.header, Data: data}
	reply, err := s.conn.RequestMsgWithContext(ctx, request)
	if err != nil {
		return err
	}
	if refusal := reply.Header.Get(micro.ErrorHeader); refusal != "" {
		return fmt.Errorf("%s was refused: %s", verb, refusal)
	}
	return s.format.Unmarshal(reply.Data, answer)
}

// appendTo sends an encoded batch. An event that doesn't apply is an error.
func (s *sender) appendTo(ctx context.Context, world string, batch []byte) error {
	var receipt events.Receipt
	if err := s.ask(ctx, world, "append", batch, &receipt); err != nil {
		return err
	}
	if receipt.Seq == 0 || len(receipt.Issues) > 0 {
		return fmt.Errorf("a batch got %v", &receipt)
	}
	return nil
}

// watch reads on from request, and hands each event to hear, until done says so or ctx ends.
func (s *sender) watch(
	ctx context.Context, world string, request *events.ReadRequest, hear func(*events.Event), done func() bool,
) error {
	request.Wait = watchSeconds
	for !done() {
		data, err := s.format.Marshal(request)
		if err != nil {
			return err
		}
		var history events.History
		if err := s.ask(ctx, world, "read", data, &history); err != nil {
			return err
		}
		for _, event := range history.Events {
			hear(event)
		}
		request.After = history.Through
	}
	return nil
}
