package verbs

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
)

// watchClockEvery is how soon the log tells of a wrong clock.
const watchClockEvery = 10 * time.Second

// newClock returns the clock for a store's writes, which reckons from the latest of them.
func newClock(data *store.Store, source clock.Source, inCluster bool) *clock.Clock {
	if source == nil {
		source = clock.Machine
	}
	return clock.New(source, func(wall time.Time) time.Time {
		latest, _ := data.LatestTime()
		// A new service has only its machine to go by. A new partition waits for a sender, since this node may be the
		// one that is wrong, and would then go on giving wrong times among the others' right ones.
		if latest.IsZero() && !inCluster {
			return wall
		}
		return latest
	})
}

// Clock returns the clock that gives this service's writes their times.
func (s *Service) Clock() *clock.Clock { return s.clock }

// LogAhead returns the world whose log is furthest ahead of the machine's clock, and by how much. That is 0 if none is.
func (s *Service) LogAhead() (world string, lead time.Duration) {
	latest, world := s.store.LatestTime()
	wall, _ := s.clock.Source()
	lead = latest.Sub(wall)
	if lead <= clock.Tolerance {
		return "", 0
	}
	return world, lead
}

// WatchClock logs each time that the clock or the log's times go wrong, until ctx ends.
func (s *Service) WatchClock(ctx context.Context) {
	ticker := time.NewTicker(watchClockEvery)
	defer ticker.Stop()
	var toldOfJump, toldOfLog bool
	for ctx.Err() == nil {
		jump := s.clock.Jump()
		if jump > 0 && !toldOfJump {
			s.log.Warn("this machine's clock has jumped, or is ahead of the senders'; writes get the earlier time. "+
				"Check the clocks", "ahead", jump.Round(time.Second))
		}
		toldOfJump = jump > 0

		world, lead := s.LogAhead()
		if lead > 0 && !toldOfLog {
			s.log.Warn("a world's log is ahead of this machine's clock, so its new events get wrong times. "+
				"Check the clock, and pick those events by seq", "world", world, "ahead", lead.Round(time.Second))
		}
		toldOfLog = lead > 0

		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// mayCutWrongly reports whether the events after seq, which is the last that is logged by a time, may really be from
// before that time.
func (c *call) mayCutWrongly(cut time.Time, seq uint64) (bool, error) {
	now, _ := c.clock.Source()
	through := min(seq+clock.EventsPastCut, c.store.Head(c.world).GetSeq())
	if through <= seq {
		return false, nil
	}
	for record, err := range c.store.Records(c.world, seq+1, through) {
		if err != nil {
			return false, err
		}
		var sent time.Time
		var id ulid.ULID
		if id.UnmarshalBinary(record.BatchId) == nil { // A decision has no id.
			sent = id.Timestamp()
		}
		if clock.Misplaces(cut, sent, time.UnixMicro(record.Time), now) {
			return true, nil
		}
	}
	return false, nil
}
