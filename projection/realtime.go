package projection

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func serviceTime(source Source, ordered int64) int64 {
	if timed, ok := source.(world.TimedSource); ok {
		return timed.ServiceTime
	}
	return ordered
}

// withReading returns a decision's events and, if its due_at has come, a reading of real_time (X4).
// If the log has got one since the compactor looked, as from a second compactor, that one is decided first.
func withReading(w *world.World, decision *events.Decision, serviceTime int64) []*events.Event {
	now := w.RealTimeAt(serviceTime)
	isDue := decision.DueAt != nil && *decision.DueAt <= now && w.Rules.ResetClock() == events.Clock_real_time
	if !isDue || w.Readings.Tick.Seq > decision.Through {
		return decision.Events
	}
	tick := kinds.ClockAdvanced.New(new(events.ClockAdvanced))
	tick.RealTime = &now
	tick.AllowClockJump = true
	return append(slices.Clip(decision.Events), tick)
}
