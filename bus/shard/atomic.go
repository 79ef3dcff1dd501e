package shard

import (
	"context"

	"github.com/coppice/coppice/events"
)

// SubmitAtomic is [Client.Submit] for events that must all be stored, or none. If one would be left out, the
// outcome is an *[events.Error] with the code [events.Conflict], that event's Index in the call, and its Issue.
//
// Each such call takes a request of its own.
func (c *Client) SubmitAtomic(ctx context.Context, list ...*events.Event) (Pending, error) {
	return c.buffer(ctx, list, manner{awaited: true, atomic: true})
}

// WriteAtomic is [Client.SubmitAtomic] followed by [Pending.Wait].
func (c *Client) WriteAtomic(ctx context.Context, list ...*events.Event) (*events.Receipt, error) {
	pending, err := c.SubmitAtomic(ctx, list...)
	if err != nil {
		return nil, err
	}
	return pending.Wait(ctx)
}
