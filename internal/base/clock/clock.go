// Package clock tells the time without taking the machine's clock at its word.
//
// A time that is too late does lasting harm: a log's times never run back, so all that follows is logged late too, and
// retention erases what only seems old. A time that is too early harms only the write that gets it. So a step back is
// followed at once, and a step forward needs evidence. [Clock] gives writes their times, and accepts another machine's
// clock as evidence. [Confirmed] is for what can't be undone, and accepts only time that it has seen pass.
package clock

import (
	"sync"
	"time"
)

const (
	// Tolerance is by how much two clocks may differ, and still agree.
	Tolerance = time.Minute
	// Patience is how long a step forward is resisted while nothing speaks against it. That gives a machine time to
	// set its clock after a boot.
	Patience = 10 * time.Minute
	// LongestCredibleLag is how far a clock may be behind before it is taken never to have been set.
	LongestCredibleLag = 366 * 24 * time.Hour
)

// Source reads a machine's two clocks: the time of day, which can be set, and a stopwatch, which can't.
type Source func() (wall time.Time, running time.Duration)

var processStart = time.Now()

// Machine is the Source of this machine.
func Machine() (wall time.Time, running time.Duration) {
	now := time.Now()
	// Round drops the monotonic reading, by which comparisons would otherwise go, and so miss every step.
	return now.Round(0), now.Sub(processStart)
}

// Clock gives the writes of one log their times. It is safe for concurrent use.
//
// It keeps a reckoning: a time that has surely been reached. That begins at the log's latest time, and goes on by the
// stopwatch. While the machine's clock is at most Tolerance ahead of it, the two are one. If the machine's clock is
// further ahead, it has jumped or the service was stopped for so long, and nothing on this machine can tell which.
// The clock is then in doubt, and gives the reckoning until one of these happens:
//
//   - The machine's clock comes back.
//   - Senders' clocks bring the reckoning up to the machine's. After a real stop, the first new batch does that.
//   - For all of Patience, no sender has agreed with the reckoning. The machine's time is then given, but the
//     reckoning goes on, and is given again if a sender agrees with it.
//
// The invariant is that the reckoning never passes the machine's clock, so no sender can move the time ahead alone.
type Clock struct {
	// Source is the machine's own account, for whoever needs that rather than the time.
	Source Source
	origin Origin
	steps  chan time.Duration

	mu struct {
		sync.Mutex
		started bool
		// reckoned is the reckoning as of the stopwatch's reading readAt. It is zero while nothing is known.
		reckoned time.Time
		readAt   time.Duration
		// lead is how far the machine's clock is ahead of the reckoning. It is 0 unless the clock is in doubt.
		lead time.Duration
		// resistUntil is the stopwatch's reading at which the doubt has outlasted Patience.
		resistUntil time.Duration
		// disputed is set if the doubt has more behind it than a gap since the log's last write.
		disputed bool
	}
}

// Origin returns the time from which a Clock reckons, given the machine's. If it is zero, the first sender tells.
type Origin func(wall time.Time) time.Time

// New returns a clock. It calls origin at its first use and no sooner, since a log may have to catch up before that.
func New(source Source, origin Origin) *Clock {
	return &Clock{Source: source, origin: origin, steps: make(chan time.Duration, 1)}
}

// Steps tells by how much the machine's clock was seen to leave the reckoning, even if it is back by now. A step back
// is negative. Further steps are dropped while one is unread.
func (c *Clock) Steps() <-chan time.Duration { return c.steps }

// Now returns the time for a write.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	wall := c.readLocked()
	if c.resistsLocked() {
		return c.mu.reckoned
	}
	return wall
}

// Latest returns the latest that the present may be: the machine's time, unless something speaks against that.
func (c *Clock) Latest() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	wall := c.readLocked()
	if c.resistsLocked() && c.mu.disputed {
		return c.mu.reckoned
	}
	return wall
}

// Witness takes in the time at which a batch was made, by its sender's clock.
func (c *Clock) Witness(sent time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wall := c.readLocked()
	if c.mu.reckoned.IsZero() {
		c.mu.reckoned = wall
		if wall.Sub(sent) < LongestCredibleLag {
			c.mu.reckoned = earlier(sent, wall)
		}
		c.compareLocked(wall)
	}
	// A batch from before the reckoning is a late one, and says nothing of the present.
	if c.mu.lead == 0 || c.mu.reckoned.Sub(sent) > Tolerance {
		return
	}
	if sent.After(c.mu.reckoned) {
		c.mu.reckoned = earlier(sent, wall)
	}
	c.mu.disputed = true
	c.mu.resistUntil = c.mu.readAt + Patience
	c.compareLocked(wall)
}

// Jump returns how far the machine's clock is ahead of the time that writes get, if it was seen to jump or senders
// contradict it. Otherwise it returns 0. It doesn't count as a first use.
func (c *Clock) Jump() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.mu.started {
		return 0
	}
	c.readLocked()
	if c.resistsLocked() && c.mu.disputed {
		return c.mu.lead
	}
	return 0
}

func (c *Clock) resistsLocked() bool { return c.mu.lead > 0 && c.mu.readAt < c.mu.resistUntil }

// readLocked brings the reckoning up to the present, and returns the machine's time.
func (c *Clock) readLocked() time.Time {
	wall, running := c.Source()
	elapsed := running - c.mu.readAt
	c.mu.readAt = running
	switch {
	case !c.mu.started:
		c.mu.started = true
		c.mu.reckoned = c.origin(wall)
		c.compareLocked(wall)
	case !c.mu.reckoned.IsZero():
		leadBefore := c.mu.lead
		c.mu.reckoned = c.mu.reckoned.Add(elapsed)
		if behind := c.mu.reckoned.Sub(wall); behind > Tolerance {
			c.tellOfStep(-behind)
		}
		c.compareLocked(wall)
		if c.mu.lead > leadBefore+Tolerance {
			c.mu.disputed = true
			c.mu.resistUntil = running + Patience
			c.tellOfStep(c.mu.lead - leadBefore)
		}
	}
	return wall
}

func (c *Clock) tellOfStep(step time.Duration) {
	select {
	case c.steps <- step:
	default:
	}
}

// compareLocked begins or ends the doubt.
func (c *Clock) compareLocked(wall time.Time) {
	if c.mu.reckoned.IsZero() {
		return
	}
	lead := wall.Sub(c.mu.reckoned)
	if lead <= Tolerance {
		c.mu.reckoned = wall
		c.mu.lead = 0
		c.mu.disputed = false
		return
	}
	if c.mu.lead == 0 {
		c.mu.resistUntil = c.mu.readAt + Patience
	}
	c.mu.lead = lead
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
