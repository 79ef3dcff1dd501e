package handlers

import (
	"cmp"
	"math"

	"github.com/coppice/coppice/events"
)

// maxSeconds bounds a position, so that no reading of the clock makes it infinite.
const maxSeconds = 1e15

// travelled returns how far a playhead has moved at some speed since its level's clock read asOf.
func (a *Actor) travelled(asOf, speed float64) float64 {
	// The conversion keeps the product from being fused with a later sum.
	return max(-maxSeconds, min(float64(speed*max(a.now-asOf, 0)), maxSeconds))
}

// speedOf takes a rate that is 1 if absent.
func speedOf(rate *float64, reversing bool) float64 {
	speed := *cmp.Or(rate, new(1.0))
	if reversing {
		return -speed
	}
	return speed
}

// endOf takes a length that is 0 if no end is known.
func endOf(length float64) float64 { return cmp.Or(length, maxSeconds) }

// confine brings a position within 0 to end: round again if it loops, and otherwise to the nearer of the two.
func confine(position, end float64, looping bool) float64 {
	if looping && end < maxSeconds && (position < 0 || position > end) {
		if position = math.Mod(position, end); position < 0 {
			position += end
		}
	}
	return max(0, min(position, end))
}

// hasRunOut reports whether a playhead is at the end that it moves towards.
func hasRunOut(position, speed, end float64) bool {
	return speed > 0 && position >= end || speed < 0 && position <= 0
}

// clip returns what a target plays: the asset that play chose, as today's design describes it if it does, or else the designed one.
func (a *Actor) clip(chosen, designed *events.Clip) *events.Clip {
	if chosen == nil || chosen.Name == designed.GetName() {
		return designed
	}
	return cmp.Or(find(a.targets.Clips, chosen.Name), chosen)
}

// admitClip skips an asset whose description is of no use.
func (a *Actor) admitClip(chosen *events.Clip) *events.Clip {
	if chosen == nil || a.seconds("asset.length", &chosen.Length) == nil || a.seconds("asset.frame_rate", &chosen.FrameRate) == nil {
		return nil
	}
	return chosen
}

// chooseClip returns the asset that a record names after an event, which is nil for the design's (E12), and whether it is another than before.
func (a *Actor) chooseClip(given, before, designed *events.Clip) (chosen *events.Clip, changed bool) {
	if given == nil {
		return before, false
	}
	changed = given.Name != a.clip(before, designed).GetName()
	if given.Name == designed.GetName() {
		return nil, changed
	}
	return given, changed
}

// unlessDesigned returns a chosen asset, or nil if it is the design's by now (E12).
func unlessDesigned(chosen, designed *events.Clip) *events.Clip {
	if chosen.GetName() == designed.GetName() {
		return nil
	}
	return chosen
}

// shownClip returns the asset that a load names.
func (a *Actor) shownClip(chosen, designed *events.Clip) *events.Clip {
	if chosen == nil {
		return nil
	}
	return a.clip(chosen, designed)
}
