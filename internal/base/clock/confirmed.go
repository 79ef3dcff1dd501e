package clock

import "time"

// catchUp is how many times faster than the stopwatch a Confirmed time may run. A stop of 30 days is made up for in
// 10, and each hour under a wrong clock puts the time 3 hours ahead.
const catchUp = 4

// Confirmed follows a clock, but never jumps forward with it. It is not safe for concurrent use.
//
// Senders are no evidence here, since one that runs on the same machine has the same wrong clock. Nor is a jump
// believed once it has lasted, since then all its harm would come at once. The gap is closed at a bounded rate, so a
// real stop is made up for in the end, and a wrong clock does harm only in proportion to how long it is left wrong.
type Confirmed struct {
	// Time is the latest that has been confirmed. It never runs back, or one boot in 1970 would undo it for decades.
	Time time.Time
	// At is the stopwatch's reading then.
	At time.Duration
	// lagging is set while a gap is being closed, whose last minute must not come at once either.
	lagging bool
}

// Advance takes in a clock's time and the stopwatch's reading, and returns as much of that time as is confirmed.
func (c *Confirmed) Advance(now time.Time, running time.Duration) time.Time {
	elapsed := running - c.At
	c.At = running
	reach := c.Time.Add(catchUp * elapsed)
	c.lagging = now.Sub(reach) > Tolerance || c.lagging && now.After(reach)
	if c.lagging {
		c.Time = reach
		return reach
	}
	if now.After(c.Time) {
		c.Time = now
	}
	return now
}

// ConfirmedByLog returns as much of a log's latest time as the log itself bears out. lastBy returns the log's last
// time up to a given one, or zero.
//
// A gap in the log may be a jump, so it is closed as a [Confirmed] would close it: at a bounded rate, in the time that
// the log covers after it. Stretches that double in length find every gap that matters in a few looks. Each begins
// at a logged time, so that a later gap, which may be another jump, counts for no more than one stretch.
func ConfirmedByLog(latest time.Time, lastBy func(time.Time) (time.Time, error)) (time.Time, error) {
	confirmed := latest
	reached := latest
	var covered time.Duration
	for stretch := Tolerance; stretch < LongestCredibleLag; stretch *= 2 {
		before, err := lastBy(reached.Add(-stretch))
		if err != nil {
			return time.Time{}, err
		}
		if before.IsZero() {
			break
		}
		reached = before
		covered += stretch
		confirmed = earlier(confirmed, before.Add(catchUp*covered))
	}
	return confirmed, nil
}
