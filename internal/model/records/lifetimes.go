package records

import (
	"github.com/coppice/coppice/events"
)

// expiry returns when an actor goes that is to have a state. now is its present one, or nil.
func (r *Rollback) expiry(now, target *events.ActorState) *float64 {
	if now != nil && now.ExpiresAfter == target.ExpiresAfter {
		return now.ExpiresAt
	}
	return r.renewal(target.ExpiresAfter, target.ExpiresAt)
}

// areaExpiry is expiry for an area.
func (r *Rollback) areaExpiry(now, target *events.Area) *float64 {
	if now != nil && now.ExpiresAfter == target.ExpiresAfter {
		return now.ExpiresAt
	}
	return r.renewal(target.ExpiresAfter, target.ExpiresAt)
}

// renewal gives what comes back its whole time again. With the time that it had then, it might
// expire at once, although its owner has renewed it since (X8).
func (r *Rollback) renewal(after float64, then *float64) *float64 {
	if r.KeepsExpiry {
		return then
	}
	return r.ExpiresAt(after)
}
