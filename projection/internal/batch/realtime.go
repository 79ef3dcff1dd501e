package batch

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

const (
	// inStep is how many seconds the service's time may be behind a batch's, without having any to make up.
	inStep = 1
	// mostGained is how many seconds real_time gains in a second, while it makes up for a stop (X2).
	mostGained = 3
)

// RealTime returns what real_time reads for the event. If the clock has yet to start, that is the reading of the
// reset clock, so that a switch to it keeps what is left of each wait (X1).
func (b *Batch) RealTime() float64 {
	w := b.World
	switch {
	case b.Event.RealTime != nil:
		return *b.Event.RealTime
	case w.Clocks.HasReal:
		return w.RealTimeAt(b.ServiceTime)
	default:
		reading, _ := w.Clocks.Read(w.Rules.ResetClock())
		return world.Reachable(reading)
	}
}

// ExpiresAt returns the reset clock's reading at which something goes that is made or renewed now (X6).
// That is nil if after is 0, or the clock has no reading.
func (b *Batch) ExpiresAt(after float64) *float64 {
	if after == 0 {
		return nil
	}
	clock := b.World.Rules.ResetClock()
	now, read := b.Now().Read(clock)
	if !read {
		b.Warn(events.NoGameClock, "the reset clock is game_time, which has no reading, so expires_after has not "+
			"begun; send clock_advanced with game_time, and then renew")
		return nil
	}
	// What the clock has yet to make up has passed already, and must not be taken from this lifetime.
	behind := float64(b.Time-b.ServiceTime) / 1e6
	if clock == events.Clock_real_time && behind > inStep {
		now += min(behind, mostGained*after)
	}
	return new(now + after)
}

// HasExpired reports whether a thing's time is up, by the readings in the log. expiresAt may be nil.
func (b *Batch) HasExpired(expiresAt *float64) bool {
	now, read := b.World.Clocks.Read(b.World.Rules.ResetClock())
	return read && expiresAt != nil && *expiresAt <= now
}

// Renewal returns the lifetime that a renewal gives: its own, or else the thing's. If there is neither, it reports
// false and gives the issue.
func (b *Batch) Renewal(name string, given *float64, had float64) (after float64, ok bool) {
	if given != nil {
		return *given, true
	}
	if had == 0 {
		_ = b.Skip(events.NoLifetime, "%q never expires, so there is nothing to renew; give expires_after", name)
	}
	return had, had > 0
}
