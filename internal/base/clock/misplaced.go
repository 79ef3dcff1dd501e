package clock

import "time"

// EventsPastCut is how far past a time the log is searched for wrong times. The batches that put a log ahead had ids
// that were as wrong, so it takes a later one to tell.
const EventsPastCut = 200

// Misplaces reports whether a cut at a time may put a batch on the wrong side, given that it was logged after the cut.
// That is so if its sender made it well before it was logged, and before the cut, or if it was logged at a time that
// is still to come. sent is zero if there is no sender.
func Misplaces(cut, sent, logged, now time.Time) bool {
	if logged.Sub(now) > Tolerance {
		return true
	}
	return !sent.IsZero() && sent.Before(cut) && logged.Sub(sent) > Tolerance
}
