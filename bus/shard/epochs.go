package shard

import (
	"context"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// epochs remembers which of the world's states the game is playing in. Epoch 0
// stands for a world that didn't exist yet.
type epochs struct {
	latest uint64
	// loaded is the epoch of each level's last load. Loading one level after a
	// wipe must not let in what the game does to another that it still has from before.
	loaded map[string]uint64
	// successor holds the epochs that the game ended itself. What it sent after
	// the event that did so is meant for the next epoch.
	successor map[uint64]uint64
}

// note returns the oldest epoch that any of the events was made in.
func (e *epochs) note(list []*events.Event) uint64 {
	epoch, previous := e.latest, ""
	for _, event := range list {
		if event.Level != previous {
			previous = event.Level
			if loaded, ok := e.loaded[event.Level]; ok {
				epoch = min(epoch, e.current(loaded))
			}
		}
		if _, left := event.Body.(*events.Event_LevelLeft); left {
			delete(e.loaded, event.Level)
		}
	}
	return epoch
}

// reach records that the game has entered, and perhaps loaded, levels in epoch.
func (e *epochs) reach(epoch uint64, loaded ...string) {
	e.latest = max(e.latest, epoch)
	for _, level := range loaded {
		e.loaded[level] = epoch
	}
}

// follow records that the game's own event took the world from one epoch to another.
func (e *epochs) follow(from, to uint64) {
	e.successor[from] = to
	e.reach(to)
}

// current returns the epoch to send for events noted in an earlier one.
func (e *epochs) current(noted uint64) uint64 {
	for e.successor[noted] != 0 {
		noted = e.successor[noted]
	}
	return noted
}

func (c *Client) presentEpoch(ctx context.Context) (uint64, error) {
	history, err := c.service.Read(ctx, c.options.World, &events.ReadRequest{Limit: 1})
	if client.HasCode(err, events.NotFound) {
		return 0, nil
	}
	return history.GetEpoch(), err
}
