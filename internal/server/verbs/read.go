package verbs

import (
	"context"
	"math"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/kinds"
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

func (c *call) read(request *events.ReadRequest) (*events.History, error) {
	if err := checkLevelNames(request.Levels); err != nil {
		return nil, err
	}
	wait, err := c.hearReader(request)
	if err != nil {
		return nil, err
	}
	ctx, cancel, err := c.waiting(wait)
	if err != nil {
		return nil, err
	}
	defer cancel()
	answer := &events.History{Through: request.After}
	for {
		head, err := c.head()
		if err != nil {
			return nil, err
		}
		answer.Seq, answer.Epoch, answer.Design = head.Seq, head.Epoch, design.HashFrom(head.Manifest).String()
		if c.isOvertaken(request, head) {
			return endHeldRead(request, answer)
		}
		if request.Epoch != 0 {
			answer.Restored = lineage.Since(head, request.Epoch)
		}
		if answer.Restored != nil {
			answer.Through = min(answer.Through, answer.Restored.Seq-1)
		}
		if answer.Through > head.Seq && isWatchWithoutEpoch(request) && lineage.Latest(head) != nil {
			clock.Pause(ctx, lostWatchPause)
			return answer, nil
		}
		if answer.Through > head.Seq {
			return nil, events.Errorf(events.Invalid, "after: %d is past world %s's last seq, %d; load its state again", request.After, c.world, head.Seq)
		}
		if request.After == 0 { // From the start is from the start of what is kept.
			answer.Through = max(answer.Through, head.Base)
		}
		if err := c.scan(request, answer); err != nil {
			return nil, err
		}
		if len(answer.Events) > 0 || answer.Through < head.Seq || answer.Restored != nil {
			return answer, nil
		}
		c.release()
		c.heldIn = head.Epoch
		hasNews := func(now *stored.Head) bool { return now.Seq > answer.Through || now.Epoch != head.Epoch }
		if !c.store.Await(ctx, c.world, hasNews) {
			return answer, nil
		}
	}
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
func endHeldRead(request *events.ReadRequest, answer *events.History) (*events.History, error) {
	if request.Shard != "" {
		return nil, events.Errorf(events.Invalid, "after: the world has been restored; load its state again")
	}
	return answer, nil
}

// scan adds events to answer, and moves its Through on.
func (c *call) scan(request *events.ReadRequest, answer *events.History) error {
	if answer.Through == answer.Seq {
		return nil
	}
	if err := c.reserve(pageBytes); err != nil {
		return err
	}
	if request.Shard == "" {
		return c.scanFor(nil, request, answer)
	}
	shard, err := c.followerAt(request.Shard, answer.Through)
	if err != nil {
		return err
	}
	if err := c.scanFor(shard, request, answer); err != nil {
		return err
	}
	c.remember(shard, answer.Through)
	return nil
}

// scanFor is scan with the levels of the request's shard, which are nil if it names none.
func (c *call) scanFor(shard *follower, request *events.ReadRequest, answer *events.History) error {
	levels := make(map[string]bool, len(request.Levels))
	for _, level := range request.Levels {
		levels[level] = true
	}
	budget, last := c.budget, min(answer.Seq, answer.Through+scanEvents)
	for record, err := range c.store.Records(c.world, answer.Through+1, last) {
		if err != nil {
			return err
		}
		for _, event := range record.Events[answer.Through+1-record.Seq:] {
			if budget <= 0 || request.Limit > 0 && len(answer.Events) == int(request.Limit) {
				return nil
			}
			answer.Through++
			wanted := len(levels) == 0
			if shard != nil {
				wanted, err = c.follow(shard, event, answer.Through, record)
				if err != nil {
					return err
				}
			}
			if !wanted && event.ConcernsOneLevel() && !levels[event.Level] && !levels[kinds.ToLevel(event)] {
				continue
			}
			// Players' records never ride along with a level (W4).
			isOfPlayer := event.GetPlayerChanged() != nil || event.GetValuesMended().GetOfPlayer() != ""
			if (len(levels) > 0 || shard != nil) && isOfPlayer {
				continue
			}
			stamped(event, answer.Through, record)
			answer.Events = append(answer.Events, event)
			budget -= event.SizeVT() + 3 // Its tag and length.
		}
	}
	return nil
}
