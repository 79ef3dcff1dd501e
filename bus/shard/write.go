package shard

import (
	"context"
	"sync"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Send buffers events and returns without waiting for the service. The events
// of one call commit together, after those of earlier calls, so they must be of
// one verb and fit one batch. They are encoded at once and may then be reused.
//
// While the buffer is full, Send blocks until there is room or ctx ends; ctx has
// no hold on events once they are buffered. After an error, none of them is.
//
// A later refusal goes to [Options.OnError], and so does a [PutOutError]. Other
// issues, such as a tree that another shard felled first, go unheard: use
// [Client.Submit] where they matter.
func (c *Client) Send(ctx context.Context, list ...*events.Event) error {
	_, err := c.buffer(ctx, list, manner{})
	return err
}

// Submit is [Client.Send] for a caller who wants the outcome. A refusal is
// reported only through the result.
func (c *Client) Submit(ctx context.Context, list ...*events.Event) (Pending, error) {
	return c.buffer(ctx, list, manner{awaited: true})
}

// Write is [Client.Submit] followed by [Pending.Wait].
func (c *Client) Write(ctx context.Context, list ...*events.Event) (*events.Receipt, error) {
	pending, err := c.Submit(ctx, list...)
	if err != nil {
		return nil, err
	}
	return pending.Wait(ctx)
}

// scratch lets callers encode side by side, outside the client's lock.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// manner is how a call wants its events sent.
type manner struct{ awaited, atomic bool }

func (c *Client) buffer(ctx context.Context, list []*events.Event, how manner) (Pending, error) {
	k, t, err := classify(list)
	if err != nil {
		return Pending{}, err
	}
	k.atomic = how.atomic
	encoded := scratch.Get().(*[]byte)
	defer scratch.Put(encoded)
	if *encoded, err = codec.AppendEvents((*encoded)[:0], eventsField, list...); err != nil {
		return Pending{}, err
	}
	size := len(*encoded)
	if size > maxBodyBytes {
		return Pending{}, events.Errorf(events.TooLarge,
			"%d bytes of events are more than can commit together; give at most %d a call", size, maxBodyBytes)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	// The epoch is that of the call, even if a load comes while it waits for room.
	k.epoch = c.epochs.note(list)
	if err := c.awaitRoom(ctx, size); err != nil {
		return Pending{}, err
	}
	if err := c.journal.add(k, c.epochs.current(k.epoch), *encoded); err != nil {
		return Pending{}, err
	}
	if !c.lastBatch().takes(k, len(list), size) {
		c.beginBatch(k)
	}
	c.buffered += size
	c.noteLeaves(list)
	c.lastBatch().noteTrace(ctx)
	return c.lastBatch().add(t, len(list), *encoded, how.awaited), nil
}

// awaitRoom gives up the lock while it waits. An empty buffer has room for any call.
func (c *Client) awaitRoom(ctx context.Context, size int) error {
	for !c.closed {
		if c.buffered == 0 || c.buffered+size <= c.options.BufferBytes {
			return nil
		}
		oldest := c.queue[0]
		c.mu.Unlock()
		err := oldest.wait(ctx)
		c.mu.Lock()
		if err != nil {
			return err
		}
	}
	return ErrClosed
}

func (c *Client) lastBatch() *batch {
	if len(c.queue) == 0 {
		return nil
	}
	return c.queue[len(c.queue)-1]
}

func (c *Client) beginBatch(k kind) {
	c.queue = append(c.queue, &batch{kind: k, body: c.spare, done: make(chan struct{})})
	c.spare = nil
	select {
	case c.wake <- struct{}{}:
	default:
	}
}
