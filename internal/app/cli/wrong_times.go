package cli

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
)

// warnOfWrongTimes warns if the events that follow a time in a world's log may really be from before it. A log's times
// are only ever pushed later, so there is no need to look at those before.
func (a *app) warnOfWrongTimes(ctx context.Context, c *client.Client, world string, cut time.Time) {
	request := &events.FindRequest{Filter: &events.Filter{Since: timestamppb.New(cut)}, Limit: clock.EventsPastCut}
	request.WithoutWarnings = true
	var found events.Found
	if err := c.Call(ctx, world, "find", request, &found); err != nil {
		return // The command's own request meets the same failure, and reports it.
	}
	now := time.Now()
	for _, event := range found.Events {
		var sent time.Time
		id, err := ulid.ParseStrict(event.BatchId)
		if err == nil {
			sent = id.Timestamp()
		}
		if clock.Misplaces(cut, sent, event.Time.AsTime(), now) {
			a.warnf("%s may pick the wrong events of %s: seq %d is logged at %s, but seems to be from earlier. "+
				"A clock was wrong, or the batch came late; check with `coppice log`, or pick by seq",
				clock.Format(cut), world, event.Seq, moment(event.Time))
			return
		}
	}
}

// warnOfWrongBounds is warnOfWrongTimes for each time that a filter has.
func (a *app) warnOfWrongBounds(ctx context.Context, c *client.Client, world string, filter *events.Filter) {
	for _, bound := range []*timestamppb.Timestamp{filter.GetSince(), filter.GetUntil()} {
		if bound != nil {
			a.warnOfWrongTimes(ctx, c, world, bound.AsTime())
		}
	}
}

func (a *app) warnOfEarlyCut(world string) {
	a.warnf("--until may have left out too much of %s: the next batch seems to be from before the time "+
		"that it is logged at. A clock was wrong, or it came late; check, or give a later time", world)
}
