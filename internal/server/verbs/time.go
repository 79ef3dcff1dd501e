package verbs

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// watchClockEvery is how soon the log tells of a wrong clock that was not seen to jump.
	watchClockEvery = 10 * time.Second
	// longStop is a stop that is worth a warning, since it may be a wrong clock instead.
	longStop = time.Hour
)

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

// warnOfLongStop gives the only sign there is of a start under a clock that is ahead, until a shard writes.
func (s *Service) warnOfLongStop() {
	lastRan := s.serviceTime.origin.reached().Time
	wall, _ := s.clock.Source()
	if stop := wall.Sub(lastRan); !lastRan.IsZero() && stop > longStop {
		s.log.Warn("this machine's clock is far past the time that the service had confirmed. "+
			"If no stop explains that, check the clock", "ahead", stop.Round(time.Second))
	}
}

// WatchClock logs each time that the clock or the log's times go wrong, until ctx ends.
func (s *Service) WatchClock(ctx context.Context) {
	ticker := time.NewTicker(watchClockEvery)
	defer ticker.Stop()
	watch := &clockWatch{service: s}
	for ctx.Err() == nil {
		watch.look()
		select {
		case step := <-s.clock.Steps():
			watch.tellOfStep(step)
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	watch.look() // The run may have been shorter than a tick.
}

// clockWatch remembers what the log has been told, so that a lasting fault is told once.
type clockWatch struct {
	service    *Service
	toldOfJump bool
	toldOfLog  bool
}

func (w *clockWatch) tellOfStep(step time.Duration) {
	w.service.log.Warn("this machine's clock has jumped. Check the clock", "by", step.Round(time.Second))
	w.toldOfJump = step > 0
}

func (w *clockWatch) look() {
	s := w.service
	jump := s.clock.Jump()
	select {
	case step := <-s.clock.Steps():
		w.tellOfStep(step)
	default:
	}
	if jump > 0 && !w.toldOfJump {
		s.log.Warn("this machine's clock is ahead of the senders'; writes get the earlier time. "+
			"Check the clocks", "ahead", jump.Round(time.Second))
	}
	w.toldOfJump = jump > 0

	world, lead := s.LogAhead()
	if lead > 0 && !w.toldOfLog {
		s.log.Warn("a world's log is ahead of this machine's clock, so its new events get wrong times. "+
			"Check the clock, and pick those events by seq", "world", world, "ahead", lead.Round(time.Second))
	}
	w.toldOfLog = lead > 0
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
		if clock.Misplaces(cut, sentAt(record), time.UnixMicro(record.Time), now) {
			return true, nil
		}
	}
	return false, nil
}

// sentAt returns when a record's batch was made, by its sender's clock. That is zero for a decision, which has no id.
func sentAt(record *stored.Record) time.Time {
	var id ulid.ULID
	if id.UnmarshalBinary(record.BatchId) != nil {
		return time.Time{}
	}
	return id.Timestamp()
}
