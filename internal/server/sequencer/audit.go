package sequencer

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
)

// note adds a write's actions to the audit list, in the commit that has the write itself.
func (t *turn) note(w *Write, now int64, actions ...*events.Action) error {
	t.runIsPartial = true
	for i, action := range actions {
		// A nanosecond apart, a batch's actions keep their order.
		action.Time = timestamppb.New(time.UnixMicro(now).Add(time.Duration(i)))
		action.World = w.World
		action.User = w.User
		action.Seq = w.receipt.GetSeq()
		if w.Batch != nil {
			action.BatchId = w.ID.String()
		}
		if err := t.run.Note(action); err != nil {
			return err
		}
	}
	t.runIsPartial = false
	return nil
}

// Note returns once an action that changes no world is in the audit list.
func (q *Sequencer) Note(action *events.Action) error {
	run := q.store.NewRun("")
	if err := run.Note(action); err != nil {
		return err
	}
	return q.commitAlone(run)
}
