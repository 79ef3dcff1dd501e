package shard

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/coppice/coppice/events"
)

// ErrReload ends a watch when events alone can no longer keep a loaded state
// true: the world has a new epoch, design or rules. Load again, and watch from there.
var ErrReload = errors.New("the world's state was replaced; load it again")

// watchSeconds is how long the service may hold a read that has nothing to tell.
const watchSeconds = 20

// Load enters levels and returns how they differ from their designs, with an
// entry for each. If entering builds a level, Load waits for its regrowth and
// resets. The state holds every event that the client buffered before the call.
//
// Events for these levels belong to the state's epoch from the moment that Load
// returns, so apply the state before play goes on in them.
func (c *Client) Load(ctx context.Context, levels ...string) (*events.State, error) {
	entries := make([]*events.Event, len(levels))
	for i, level := range levels {
		entries[i] = &events.Event{Level: level, Body: &events.Event_LevelEntered{LevelEntered: new(events.LevelEntered)}}
	}
	if _, err := c.Write(ctx, entries...); err != nil {
		return nil, err
	}
	state, err := c.state(ctx, levels...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epochs.reach(state.Epoch, levels...)
	return state, nil
}

func (c *Client) state(ctx context.Context, levels ...string) (*events.State, error) {
	ctx, cancel := c.whileOpen(ctx)
	defer cancel()
	state, err := c.service.State(ctx, c.options.World, &events.StateRequest{Levels: levels})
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

// Watch yields what happened after a loaded state, to its levels and to the
// whole world: every event once and in order, through restarts and reconnects,
// the shard's own among them. It keeps no backlog, so a slow loop only lags.
//
// The sequence ends only with an error: [ErrReload], [ErrClosed], that of ctx,
// or a refusal. Events just before an ErrReload may be left out, as the next
// load covers them.
//
// Watch reads only the state's seq, epoch, design and level names, and does so
// before it returns. To watch every level, give a state that lists none.
func (c *Client) Watch(ctx context.Context, from *events.State) iter.Seq2[*events.Event, error] {
	seq, epoch, design := from.GetSeq(), from.GetEpoch(), from.GetDesign()
	var levels []string
	for _, level := range from.GetLevels() {
		levels = append(levels, level.Level)
	}
	return func(yield func(*events.Event, error) bool) {
		ctx, cancel := c.whileOpen(ctx)
		defer cancel()
		for request := (&events.ReadRequest{After: seq, Levels: levels, Wait: watchSeconds}); ; {
			history, err := c.service.Read(ctx, c.options.World, request)
			if err == nil && (history.Epoch != epoch || history.Design != design || outdates(history, request.After)) {
				err = ErrReload
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, event := range history.Events {
				if !yield(event, nil) {
					return
				}
			}
			request.After = history.Through
		}
	}
}

// outdates reports whether history changes records without naming them, as any
// control event may, or has run back, as after a restore from a backup. A build
// does neither: each of its resets is an event of its own, ahead of level_built.
func outdates(history *events.History, after uint64) bool {
	return history.Seq < after ||
		slices.ContainsFunc(history.Events, func(event *events.Event) bool { return event.Verb() == "control" })
}
