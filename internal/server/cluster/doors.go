package cluster

import (
	"context"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/internal/wire/tracing"
)

// doors take other nodes' requests for a partition, while its follower serves.
type doors struct {
	*follower
	subscriptions []*nats.Subscription
	cancel        context.CancelFunc

	mu        sync.RWMutex
	answering sync.WaitGroup
}

func (d *doors) open(ctx context.Context) error {
	ctx, d.cancel = context.WithCancel(ctx)
	for _, subject := range []string{d.Node.subject("partition", fmt.Sprint(d.partition)), d.Node.subject("store", d.keeper.Store.ID())} {
		subscription, err := d.conn.QueueSubscribe(subject, "followers", func(msg *nats.Msg) {
			d.mu.RLock()
			defer d.mu.RUnlock()
			if ctx.Err() == nil {
				d.answering.Go(func() { d.receive(ctx, msg) })
			}
		})
		if err != nil {
			return err
		}
		d.subscriptions = append(d.subscriptions, subscription)
	}
	return nil
}

func (d *doors) receive(ctx context.Context, msg *nats.Msg) {
	var in stored.Forward
	var out stored.Forwarded
	if in.UnmarshalVT(msg.Data) != nil {
		return
	}
	out.Body, out.Failure = d.answer(ctx, verbs.Request{
		World: in.World, Verb: in.Verb, Format: codec.Format(in.Format), Body: in.Body, Trace: tracing.Context{Parent: in.Traceparent, State: in.Tracestate},
	})
	if data, err := out.MarshalVT(); err == nil {
		_ = msg.Respond(data) // The sender asks again if it hears nothing.
	}
}

// close returns once the requests in hand are answered.
func (d *doors) close() {
	if d.cancel == nil {
		return
	}
	for _, subscription := range d.subscriptions {
		_ = subscription.Unsubscribe() // It fails only on a connection that is closed.
	}
	d.cancel()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answering.Wait()
	d.subscriptions, d.cancel = nil, nil
}
