package shard

import (
	"cmp"
	"context"

	"github.com/coppice/coppice/events"
)

// Load enters levels and returns how they differ from their designs, with an
// entry for each. If entering builds a level, Load waits for its regrowth and
// resets. The state holds every event that the client buffered before the call.
//
// Events for these levels belong to the state's epoch from the moment that Load
// returns, so apply the state before play goes on in them.
func (c *Client) Load(ctx context.Context, levels ...string) (*events.State, error) {
	return c.Enter(ctx, nil, levels...)
}

// Enter is [Client.Load] for an entry that takes the levels over from other
// shards, or that isn't by travel. A nil entry is a plain one. If the shard is
// put out again before the state is read, the error is a *[PutOutError].
func (c *Client) Enter(ctx context.Context, entry *events.LevelEntered, levels ...string) (*events.State, error) {
	body := &events.Event_LevelEntered{LevelEntered: cmp.Or(entry, new(events.LevelEntered))}
	entries := make([]*events.Event, len(levels))
	for i, level := range levels {
		entries[i] = &events.Event{Level: level, Body: body}
	}
	receipt, err := c.Write(ctx, entries...)
	if err != nil {
		return nil, err
	}
	c.noteEntries(receipt.Seq, levels)
	state, err := c.state(ctx, levels...)
	if err != nil {
		return nil, err
	}
	// A watch begins after the state, and would miss this.
	if err := c.checkStillIn(ctx, levels, receipt.Seq, state.Seq); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epochs.reach(state.Epoch, levels...)
	return state, nil
}

func (c *Client) state(ctx context.Context, levels ...string) (*events.State, error) {
	state, err := c.State(ctx, &events.StateRequest{Levels: levels})
	if err != nil {
		return nil, err
	}
	listed := make(map[string]bool, len(levels))
	for _, level := range state.Levels {
		listed[level.Level] = true
	}
	for _, level := range levels {
		if !listed[level] {
			state.Levels, listed[level] = append(state.Levels, &events.LevelState{Level: level}), true
		}
	}
	return state, nil
}

// State answers a request for the state, such as one for some players' records or single actors, with all its
// pages joined. It enters no level. It holds what was stored before the call, so call [Client.Flush] first to see your own events.
func (c *Client) State(ctx context.Context, request *events.StateRequest) (*events.State, error) {
	ctx, cancel := c.whileOpen(ctx)
	defer cancel()
	return c.service.State(ctx, c.options.World, request)
}
