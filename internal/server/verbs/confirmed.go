package verbs

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// saveConfirmedAfter is how much confirmed time a kill may lose. That only delays a trim, and each save costs a sync.
const saveConfirmedAfter = 10 * time.Minute

// confirmedTime is a [clock.Confirmed] that outlasts a restart. A keeper has one for retention and one for real_time,
// since retention loses nothing by being late, and so can afford more doubt.
//
// It is stored apart from the log, since a write under a wrong clock may have put the log's times ahead, and the next
// start would take those for evidence. For the same reason it is kept up while retention is off. Only a file that has
// none stored begins from its log.
type confirmedTime struct {
	use   store.Confirmation
	store *store.Store
	clock *clock.Clock
	log   *slog.Logger

	mu struct {
		sync.Mutex
		// confirmed has no time until the store has a world.
		confirmed clock.Confirmed
		// stored is the time that the file has, or zero.
		stored time.Time
	}
}

// newConfirmedTime must come before the store's first write.
func newConfirmedTime(use store.Confirmation, data *store.Store, writeClock *clock.Clock, log *slog.Logger) *confirmedTime {
	c := &confirmedTime{use: use, store: data, clock: writeClock, log: log}
	stored, err := data.ConfirmedTime(use)
	if err != nil {
		log.Warn("cannot read the confirmed time; it goes on from the log's", "cause", err)
	}
	_, running := writeClock.Source()
	c.mu.stored = stored
	c.mu.confirmed = clock.Confirmed{Time: stored, At: running}
	c.beginLocked()
	return c
}

// beginLocked takes the time from the log, if there is none yet.
func (c *confirmedTime) beginLocked() {
	if !c.mu.confirmed.Time.IsZero() {
		return
	}
	from := c.timeFromLog()
	_, running := c.clock.Source()
	c.mu.confirmed = clock.Confirmed{Time: from, At: running}
}

// timeFromLog returns zero if there is no world.
func (c *confirmedTime) timeFromLog() time.Time {
	if c.use == store.ForRetention {
		confirmed, err := c.store.TimeConfirmedByLog()
		if err != nil {
			c.log.Warn("cannot read the log's times, so retention waits; it is tried again later", "cause", err)
		}
		return confirmed
	}
	// real_time would stand still if it began before its last reading.
	latest, _ := c.store.LatestTime()
	wall, _ := c.clock.Source()
	if latest.After(wall) {
		return wall
	}
	return latest
}

// now returns the confirmed time, which is zero while there is no world.
func (c *confirmedTime) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beginLocked()
	if c.mu.confirmed.Time.IsZero() {
		return time.Time{}
	}
	wall, running := c.clock.Source()
	if c.use == store.ForRetention && c.isRefutedLocked(wall) {
		c.mu.confirmed = clock.Confirmed{Time: wall, At: running}
	}
	return c.mu.confirmed.Advance(c.clock.Now(), running)
}

// isRefutedLocked reports whether a world is being written at a time well before the confirmed one, as in a folder that
// began under a clock that was ahead. The next jump ahead would then seem confirmed, and make those writes old.
func (c *confirmedTime) isRefutedLocked(wall time.Time) bool {
	lag := c.mu.confirmed.Time.Sub(wall)
	if lag <= clock.Tolerance || lag > clock.LongestCredibleLag {
		return false
	}
	return slices.ContainsFunc(c.store.Heads(), func(head *stored.Head) bool {
		return wall.Sub(time.UnixMicro(head.Time)).Abs() <= clock.Tolerance
	})
}

// reached returns a copy of the time as it stands.
func (c *confirmedTime) reached() clock.Confirmed {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beginLocked()
	return c.mu.confirmed
}

// keep advances the time and saves it, until ctx ends.
func (c *confirmedTime) keep(ctx context.Context) {
	ticker := time.NewTicker(watchClockEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		c.save(saveConfirmedAfter)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	c.save(clock.Tolerance)
}

// save stores the time if it has moved by so much, or if none is stored.
func (c *confirmedTime) save(change time.Duration) {
	if c.now().IsZero() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	confirmed := c.mu.confirmed.Time
	if !c.mu.stored.IsZero() && confirmed.Sub(c.mu.stored).Abs() < change {
		return
	}
	if err := c.store.SetConfirmedTime(c.use, confirmed); err != nil {
		c.log.Warn("cannot store the confirmed time; it is tried again later", "cause", err)
		return
	}
	c.mu.stored = confirmed
}
