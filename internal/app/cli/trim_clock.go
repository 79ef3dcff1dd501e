package cli

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
)

// longSilence is a time without any write that is worth a word before a trim.
const longSilence = 24 * time.Hour

// checkPresent fails if this machine's time, from which a trim counts its age, is ahead of the service's.
//
// The service refuses a trim up to a time that is still to come, so a preview of one up to the present asks just that.
func (a *app) checkPresent(ctx context.Context, c *client.Client, world string, now time.Time) error {
	probe := &events.TrimRequest{Before: timestamppb.New(now.Add(-clock.Tolerance))}
	err := c.CallAtLength(ctx, world, "trim", probe, new(events.Trim))
	if client.HasCode(err, events.Invalid) {
		return fmt.Errorf("this machine's clock says %s, which is ahead of the service's time, so too much would go; "+
			"set the clock that is wrong, and trim again", now.UTC().Format(time.RFC3339))
	}
	if err == nil {
		a.warnOfSilence(ctx, c, now)
	}
	return err
}

// warnOfSilence gives the only sign there is of a wrong clock that this machine shares with an idle service.
func (a *app) warnOfSilence(ctx context.Context, c *client.Client, now time.Time) {
	list, err := c.Worlds(ctx, new(events.WorldsRequest))
	if err != nil || len(list.Worlds) == 0 {
		return // The trim doesn't need the list.
	}
	for _, world := range list.Worlds {
		if now.Sub(world.Time.AsTime()) < longSilence {
			return
		}
	}
	a.warnf("no world has had a write for over a day by this machine's clock, which says %s; "+
		"if that is wrong, too much goes", now.UTC().Format(time.RFC3339))
}
