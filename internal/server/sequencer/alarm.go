package sequencer

import (
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/projection"
)

// On real_time things fall due while nobody writes (X4). Each world's head therefore has an alarm:
//
//  1. A write sets it for a moment from now, since only the compactor can tell what the write makes due.
//  2. When it rings, the store lists the world as owed, and the compactor answers with a decision's due_at.
//  3. If that has come, the decision logs a reading, which is a clock event like any other. If not, the alarm is
//     set for then.
//
// The invariant is that the alarm is never later than the next thing that is due, but for lookAgainAfter.
// It takes no seq and is stored with the head, so a world that waits logs nothing, and needn't be in memory.

// lookAgainAfter bounds how often a busy world is looked at, and how often it logs a reading by itself.
const lookAgainAfter = time.Second

// setAlarm follows a write that has been added to the run.
func (t *turn) setAlarm(w *Write, outcome *projection.Outcome) {
	state := t.resident.mu.state
	looked := outcome.Refusal == nil && w.Decision.GetThrough() > 0
	if !looked && len(outcome.Records) == 0 {
		return
	}
	head := t.run.Head()
	if state.Rules.ResetClock() != events.Clock_real_time {
		head.Alarm = 0
		return
	}
	soon := w.ServiceTime + lookAgainAfter.Microseconds()
	switch {
	case !looked && head.Alarm != 0:
		head.Alarm = min(head.Alarm, soon)
	case !looked || w.Decision.Through < state.Seq:
		head.Alarm = soon
	case w.Decision.DueAt == nil:
		head.Alarm = 0
	default:
		head.Alarm = max(state.ServiceTimeOf(*w.Decision.DueAt), w.ServiceTime+1)
	}
}
