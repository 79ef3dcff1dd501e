package cluster

import (
	"context"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/internal/wire/tracing"
)

// peerHandler answers the requests that other nodes forward to a partition. It is subscribed only while its follower
// serves, so NATS itself routes around a follower that doesn't. One goroutine opens and closes it, any number of times.
type peerHandler struct {
	follower      *follower
	subscriptions []*nats.Subscription
	// cancel ends the context of the requests. It is nil while the handler is closed.
	cancel context.CancelFunc

	// starting is read-locked while a request is added to answering, and close locks it before it waits.
	starting  sync.RWMutex
	answering sync.WaitGroup
}

// open must be followed by close, even if it fails.
func (h *peerHandler) open(ctx context.Context) error {
	ctx, h.cancel = context.WithCancel(ctx)
	f := h.follower
	subjects := []string{
		f.subject("partition"),
		// The pages of a backup must all come from one file, so a store can be addressed too.
		f.node.subject("store", f.service.Store.ID()),
	}
	for _, subject := range subjects {
		subscription, err := f.node.conn.QueueSubscribe(subject, "followers", func(msg *nats.Msg) {
			h.receive(ctx, msg)
		})
		if err != nil {
			return err
		}
		h.subscriptions = append(h.subscriptions, subscription)
	}
	return nil
}

// receive gives a request a goroutine of its own, unless the handler is closing.
func (h *peerHandler) receive(ctx context.Context, msg *nats.Msg) {
	h.starting.RLock()
	defer h.starting.RUnlock()
	if ctx.Err() == nil {
		h.answering.Go(func() { h.handle(ctx, msg) })
	}
}

func (h *peerHandler) handle(ctx context.Context, msg *nats.Msg) {
	var in stored.Forward
	if err := in.UnmarshalVT(msg.Data); err != nil {
		return
	}
	body, failure := h.follower.answer(ctx, verbs.Request{
		World:  in.World,
		Verb:   in.Verb,
		Format: codec.Format(in.Format),
		Body:   in.Body,
		User:   in.User,
		Trace:  tracing.Context{Parent: in.Traceparent, State: in.Tracestate},
	})
	out := stored.Forwarded{Body: body, Failure: failure}
	data, err := out.MarshalVT()
	if err == nil {
		_ = msg.Respond(data) // The sender asks again if it hears nothing.
	}
}

// close returns once the requests in hand are answered.
func (h *peerHandler) close() {
	if h.cancel == nil {
		return
	}
	for _, subscription := range h.subscriptions {
		_ = subscription.Unsubscribe() // It fails only on a connection that is closed.
	}
	h.subscriptions = nil
	h.cancel()
	h.cancel = nil

	h.starting.Lock()
	defer h.starting.Unlock()
	h.answering.Wait()
}
