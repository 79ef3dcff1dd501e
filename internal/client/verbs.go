package client

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
)

var entropy = &ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 0)}

// NewID returns a batch id that no other process will make.
func NewID() string {
	return ulid.MustNew(ulid.Now(), entropy).String()
}

// Write sends a batch by the verb of its first event. A batch without an id gets one.
func (c *Client) Write(ctx context.Context, world string, batch *events.Batch) (*events.Receipt, error) {
	if batch.Id == "" {
		batch.Id = NewID()
	}
	verb := "append"
	if len(batch.Events) > 0 {
		verb = cmp.Or(batch.Events[0].Verb(), verb) // The service says why an event has none.
	}
	receipt := new(events.Receipt)
	if err := c.Call(ctx, world, verb, batch, receipt); err != nil {
		return nil, err
	}
	return receipt, nil
}

// Read returns one page of history.
func (c *Client) Read(ctx context.Context, world string, request *events.ReadRequest) (*events.History, error) {
	history := new(events.History)
	if err := c.Call(ctx, world, "read", request, history); err != nil {
		return nil, err
	}
	return history, nil
}

// Slots lists all of a world's slots.
func (c *Client) Slots(ctx context.Context, world string) (*events.SlotList, error) {
	all := new(events.SlotList)
	for request := new(events.SlotsRequest); ; {
		var page events.SlotList
		if err := c.Call(ctx, world, "slots", request, &page); err != nil {
			return nil, err
		}
		all.Slots = append(all.Slots, page.Slots...)
		all.Blocks, all.Waiting = append(all.Blocks, page.Blocks...), append(all.Waiting, page.Waiting...)
		if request.Page = page.Next; request.Page == "" {
			return all, nil
		}
	}
}

// Worlds lists all the worlds that request asks for.
func (c *Client) Worlds(ctx context.Context, request *events.WorldsRequest) (*events.WorldList, error) {
	all := new(events.WorldList)
	for {
		var page events.WorldList
		if err := c.Call(ctx, bus.NoWorld, "worlds", request, &page); err != nil {
			return nil, err
		}
		all.Worlds = append(all.Worlds, page.Worlds...)
		if page.Next == "" {
			return all, nil
		}
		request = &events.WorldsRequest{Page: page.Next, Owed: request.Owed, WithDetails: request.WithDetails}
	}
}

// Fetch returns all the bytes that request names and, for a state, its seq.
func (c *Client) Fetch(ctx context.Context, world string, request *events.FetchRequest) (data []byte, seq uint64, err error) {
	for {
		var page events.Fetched
		if err := c.Call(ctx, world, "fetch", request, &page); err != nil {
			return nil, 0, err
		}
		if data = append(data, page.Data...); uint64(len(data)) >= page.Size {
			return data, page.Seq, nil
		}
		request = &events.FetchRequest{What: request.What, Offset: uint64(len(data))}
		if page.Seq != 0 {
			request.What = &events.FetchRequest_StateAt{StateAt: page.Seq}
		}
	}
}

// Shards lists all of a world's shards.
func (c *Client) Shards(ctx context.Context, world string) ([]*events.ShardInfo, error) {
	var all []*events.ShardInfo
	request := new(events.ShardsRequest)
	for {
		var page events.ShardList
		if err := c.Call(ctx, world, "shards", request, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Shards...)
		if page.Next == "" {
			return all, nil
		}
		request.Page = page.Next
	}
}
