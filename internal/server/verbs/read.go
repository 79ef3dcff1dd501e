package verbs

import (
	"context"
	"math"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// maxWait, in seconds, bounds how long a request whose sender has gone is held.
	maxWait = 60
	// scanEvents bounds the work of one read that filters.
	scanEvents = 200_000
	// lostWatchPause keeps a reader that ignores the epoch, and so asks the same again, from spinning.
	lostWatchPause = time.Second
)

// waiting returns a context that ends after a request's wait.
func (c *call) waiting(seconds float64) (context.Context, context.CancelFunc, error) {
	if seconds < 0 || math.IsNaN(seconds) {
		return nil, nil, events.Errorf(events.Invalid, "wait: %g is not a time; use seconds, 0 or more", seconds)
	}
	ctx, cancel := context.WithTimeout(c.ctx, time.Duration(min(seconds, maxWait)*float64(time.Second)))
	return ctx, cancel, nil
}

func (c *call) read(request *events.ReadRequest, format codec.Format) ([]byte, error) {
	answer := &recent.Page{History: &events.History{Through: request.After}}
	if err := c.fill(answer, request); err != nil {
		return nil, err
	}
	return answer.Marshal(format, &c.texts)
}

// fill gives a read's answer its events, and waits for some if the request says so.
func (c *call) fill(answer *recent.Page, request *events.ReadRequest) error {
	if err := checkLevelNames(request.Levels); err != nil {
		return err
	}
	wait, err := c.hearReader(request)
	if err != nil {
		return err
	}
	ctx, cancel, err := c.waiting(wait)
	if err != nil {
		return err
	}
	defer cancel()
	if pause := gatheringTime(request, c.store.Head(c.world).GetSeq(), c.sequencer.CoreWait()); pause > 0 {
		clock.Pause(ctx, pause)
	}
	filter := newReadFilter(request)
	for {
		head, err := c.head()
		if err != nil {
			return err
		}
		answer.Seq, answer.Epoch, answer.Design = head.Seq, head.Epoch, design.HashFrom(head.Manifest).String()
		if c.isOvertaken(request, head) {
			return endHeldRead(request)
		}
		if request.Epoch != 0 {
			answer.Restored = lineage.Since(head, request.Epoch)
		}
		if answer.Restored != nil {
			answer.Through = min(answer.Through, answer.Restored.Seq-1)
		}
		if answer.Through > head.Seq && isWatchWithoutEpoch(request) && lineage.Latest(head) != nil {
			clock.Pause(ctx, lostWatchPause)
			return nil
		}
		if answer.Through > head.Seq {
			return events.Errorf(events.Invalid, "after: %d is past world %s's last seq, %d; load its state again", request.After, c.world, head.Seq)
		}
		if request.After == 0 && answer.Through < head.Base { // From the start is from the start of what is kept.
			answer.Through = head.Base
			filter.follower = nil
		}
		if wait > 0 {
			c.recent.Watch(c.world)
		}
		if err := c.scan(filter, head, answer); err != nil {
			return err
		}
		if answer.Len() > 0 || answer.Through < head.Seq || answer.Restored != nil || ctx.Err() != nil {
			return nil
		}
		woken := c.hold(ctx, filter, head, answer)
		if !woken {
			return nil
		}
	}
}

// hold waits until there may be news after a head, or ctx ends. It moves the answer past the facts of other levels.
func (c *call) hold(ctx context.Context, filter *readFilter, head *stored.Head, answer *recent.Page) (woken bool) {
	c.release()
	c.heldIn = head.Epoch
	if filter.shard != "" && filter.follower == nil {
		filter.follower = c.followerIfKnown(filter.shard, head.Seq)
	}
	answer.Through, woken = c.recent.Await(ctx, head, filter.interest())
	answer.Seq = answer.Through
	if !woken && filter.follower != nil {
		c.remember(filter.follower, answer.Through)
	}
	return woken
}

// isWatchWithoutEpoch reports whether a read is like a watch of the first release's shard client. Past the end of a
// restored log, Invalid would end that, while an answer in another epoch has it load again.
func isWatchWithoutEpoch(request *events.ReadRequest) bool {
	return request.Epoch == 0 && request.Shard == "" && request.Wait > 0 && len(request.Levels) > 0
}

// isOvertaken reports whether the world was restored while a read that names no epoch was held.
func (c *call) isOvertaken(request *events.ReadRequest, head *stored.Head) bool {
	return request.Epoch == 0 && c.heldIn != 0 && lineage.Since(head, c.heldIn) != nil
}

// endHeldRead tells of a restore in the ways that such a reader knows: one that follows a shard begins anew after
// Invalid, and any other loads again when the epoch differs.
func endHeldRead(request *events.ReadRequest) error {
	if request.Shard != "" {
		return events.Errorf(events.Invalid, "after: the world has been restored; load its state again")
	}
	return nil
}
