package shard

import (
	"context"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
)

// PutOutError says that the shard no longer runs a level that it loaded: another
// shard took it over, an operator evicted this one, or a new run took its name.
// Stop play there. Loading the level again would enter it again.
type PutOutError struct {
	// Level is empty if the shard was put out of all its levels.
	Level string
}

func (e *PutOutError) Error() string {
	if e.Level == "" {
		return "the shard was evicted, or started anew; stop play in all its levels"
	}
	return fmt.Sprintf("the shard was put out of %s; stop play there", e.Level)
}

func (c *Client) noteEntries(seq uint64, levels []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, level := range levels {
		c.entered[level] = seq
	}
}

// noteLeaves needs the client's lock.
func (c *Client) noteLeaves(list []*events.Event) {
	for _, event := range list {
		if _, left := event.Body.(*events.Event_LevelLeft); left {
			delete(c.entered, event.Level)
		}
	}
}

// ranBefore reports whether the shard is in any of the levels, or in any at all if none is given, since before seq.
func (c *Client) ranBefore(seq uint64, levels ...string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for level, since := range c.entered {
		if since < seq && (len(levels) == 0 || slices.Contains(levels, level)) {
			return true
		}
	}
	return false
}

// putOutBy returns a *PutOutError if an event from a watch of levels puts the shard out of one.
func (c *Client) putOutBy(event *events.Event, levels []string) error {
	own := event.Shard == c.options.Shard
	switch {
	case event.GetLevelEntered().GetTakeover() && !own && c.ranBefore(event.Seq, event.Level):
		return &PutOutError{Level: event.Level}
	case (event.GetShardEvicted().GetShard() == c.options.Shard || event.GetShardStarted() != nil && own) && c.ranBefore(event.Seq, levels...):
		return new(PutOutError)
	default:
		return nil
	}
}

// checkStillIn looks through a stretch of the log that no watch will yield.
func (c *Client) checkStillIn(ctx context.Context, levels []string, after, through uint64) error {
	ctx, cancel := c.whileOpen(ctx)
	defer cancel()
	for after < through && c.ranBefore(through, levels...) {
		history, err := c.service.Read(ctx, c.options.World, &events.ReadRequest{After: after, Levels: levels})
		if err != nil {
			return err
		}
		for _, event := range history.Events {
			if err := c.putOutBy(event, levels); err != nil {
				return err
			}
		}
		after, through = history.Through, min(through, history.Seq)
	}
	return nil
}

// levelsWithoutAuthority lists the levels for which events got NotAuthority, in
// those calls of one request that nobody waits for.
func levelsWithoutAuthority(b *batch, calls []call) (levels []string) {
	for _, issue := range calls[0].outcome.receipt.GetIssues() {
		if issue.Code != events.NotAuthority {
			continue
		}
		for _, c := range calls {
			indexes := c.inRequest().renumber(issue.Indexes)
			var sent events.Batch
			if c.awaited || len(indexes) == 0 || sent.UnmarshalVT(b.body[c.bytes.from:c.bytes.to]) != nil {
				continue
			}
			for _, index := range indexes {
				if level := sent.Events[index].Level; !slices.Contains(levels, level) {
					levels = append(levels, level)
				}
			}
		}
	}
	return levels
}
