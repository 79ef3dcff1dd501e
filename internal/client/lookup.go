package client

import (
	"context"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// lengthy marks a request whose work grows with the log, so that its reply is awaited as long as a held one's.
type lengthy struct{ codec.Message }

func (lengthy) GetWait() float64 { return maxHeld.Seconds() }

// Find yields the pages of a search, and stops at the first error. A limit holds for each page.
func (c *Client) Find(ctx context.Context, world string, request *events.FindRequest) iter.Seq2[*events.Found, error] {
	return func(yield func(*events.Found, error) bool) {
		for request := proto.CloneOf(request); ; {
			page := new(events.Found)
			err := c.Call(ctx, world, "find", request, page)
			if request.Page = page.Next; !yield(page, err) || err != nil || request.Page == "" {
				return
			}
		}
	}
}

// Tally counts what a filter picks after a seq, with the pages summed. Rows are in the order of their first events.
// The answer has only the tally and the warnings.
func (c *Client) Tally(ctx context.Context, world string, filter *events.Filter, after uint64) (*events.Found, error) {
	type heading struct{ player, kind string }
	sum := &events.Found{Tally: new(events.Tally)}
	rows := map[heading]*events.TallyRow{}
	for page, err := range c.Find(ctx, world, &events.FindRequest{Filter: filter, After: after, Count: true}) {
		if err != nil {
			return nil, err
		}
		sum.Warnings = append(sum.Warnings, page.Warnings...)
		sum.Tally.Events += page.Tally.GetEvents()
		for _, row := range page.Tally.GetRows() {
			h := heading{row.Player, row.Type}
			known := rows[h]
			if known == nil {
				rows[h] = row
				sum.Tally.Rows = append(sum.Tally.Rows, row)
				continue
			}
			known.Events += row.Events
			known.Undone += row.Undone
			known.PartlyUndone += row.PartlyUndone
			known.LastSeq = row.LastSeq
			known.LastTime = row.LastTime
		}
	}
	return sum, nil
}

// Story tells of one instance or actor.
func (c *Client) Story(ctx context.Context, world string, request *events.StoryRequest) (*events.Story, error) {
	story := new(events.Story)
	if err := c.Call(ctx, world, "story", lengthy{request}, story); err != nil {
		return nil, err
	}
	return story, nil
}

// Rollback previews a rollback, or applies the plan that request names.
func (c *Client) Rollback(ctx context.Context, world string, request *events.RollbackRequest) (*events.Rollback, error) {
	answer := new(events.Rollback)
	if err := c.Call(ctx, world, "rollback", lengthy{request}, answer); err != nil {
		return nil, err
	}
	return answer, nil
}

// Revert previews a revert, or applies the plan that request names.
func (c *Client) Revert(ctx context.Context, world string, request *events.RevertRequest) (*events.Rollback, error) {
	answer := new(events.Rollback)
	if err := c.Call(ctx, world, "revert", lengthy{request}, answer); err != nil {
		return nil, err
	}
	return answer, nil
}
