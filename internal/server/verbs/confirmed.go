package verbs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
)

// saveConfirmedAfter is how much confirmed time a kill may lose. That only delays a trim, and each save costs a sync.
const saveConfirmedAfter = 10 * time.Minute

// confirmedTime is the time that retention goes by: a [clock.Confirmed] that outlasts a restart.
//
// It is stored apart from the log, since a write under a wrong clock may have put the log's times ahead, and the next
// start would take those for evidence. For the same reason it is kept up while retention is off. Only a file that has
// none stored begins from its log.
type confirmedTime struct {
	store *store.Store
	clock *clock.Clock
	log   *slog.Logger

	mu struct {
		sync.Mutex
		// confirmed has no time until the store has a world.
		confirmed clock.Confirmed
		// resumesAt is the time from which the next start would go on, and isStored says that the file has it.
		resumesAt time.Time
		isStored  bool
	}
}

// newConfirmedTime must come before the store's first write.
func newConfirmedTime(data *store.Store, writeClock *clock.Clock, log *slog.Logger) *confirmedTime {
	c := &confirmedTime{store: data, clock: writeClock, log: log}
	stored, err := data.ConfirmedTime()
	if err != nil {
		log.Warn("cannot read the time that retention had reached; it goes on from the log's", "cause", err)
	}
	c.mu.isStored = !stored.IsZero()
	c.beginLocked(stored)
	return c
}

// beginLocked begins from a time or, if that is zero, from the log's latest.
func (c *confirmedTime) beginLocked(from time.Time) {
	wall, running := c.clock.Source()
	if from.IsZero() {
		from, _ = c.store.LatestTime()
		if from.After(wall) {
			from = wall
		}
	}
	c.mu.confirmed = clock.Confirmed{Time: from, At: running}
	c.mu.resumesAt = from
}

// now returns the confirmed time, which is zero while there is no world.
func (c *confirmedTime) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mu.confirmed.Time.IsZero() {
		c.beginLocked(time.Time{})
	}
	if c.mu.confirmed.Time.IsZero() {
		return time.Time{}
	}
	_, running := c.clock.Source()
	return c.mu.confirmed.Advance(c.clock.Now(), running)
}

// reached returns a copy of the time as it stands.
func (c *confirmedTime) reached() clock.Confirmed {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mu.confirmed.Time.IsZero() {
		c.beginLocked(time.Time{})
	}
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

// save stores the time if it has gained so much, or if none is stored and the machine's clock is ahead of it.
func (c *confirmedTime) save(gain time.Duration) {
	if c.now().IsZero() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	confirmed := c.mu.confirmed.Time
	wall, _ := c.clock.Source()
	logMayGetAhead := !c.mu.isStored && wall.Sub(confirmed) > clock.Tolerance
	if !logMayGetAhead && confirmed.Sub(c.mu.resumesAt) < gain {
		return
	}
	if err := c.store.SetConfirmedTime(confirmed); err != nil {
		c.log.Warn("cannot store the time that retention has reached; it is tried again later", "cause", err)
		return
	}
	c.mu.resumesAt = confirmed
	c.mu.isStored = true
}
