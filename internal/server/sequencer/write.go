package sequencer

import (
	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Write is one change to a world. Exactly one of Batch, Decision and Upkeep is set.
//
// A batch's events may live in the request's arena, so nothing may point into them once the write is answered.
type Write struct {
	World string

	Batch *events.Batch
	ID    ulid.ULID
	// Digest tells a batch that is sent again from another with the same id.
	Digest []byte
	// Rollback is the plan of a batch that opens one.
	Rollback *undo.Plan

	Decision *events.Decision
	Upkeep   *stored.Upkeep

	// User is the verified login of a control or support action, if it has one.
	User string
	// Action is what the audit list gets for upkeep. The turn fills in where, when and who.
	Action *events.Action

	// Time, in Unix microseconds, is set if the write was ordered elsewhere.
	Time int64
	// ServiceTime is what real_time goes by. If it is 0, that is the write's time.
	ServiceTime int64

	// The write's turn sets these. They are final once done is closed, or a follower has committed it.
	receipt *events.Receipt
	err     error
	chain   []byte
	done    chan struct{}
}

// Answer returns what a write was answered, once its turn is committed.
func (w *Write) Answer() (*events.Receipt, error) { return w.receipt, w.err }

// Chain returns the end of its world's hash chain after a write that [Sequencer.Apply] has taken.
func (w *Write) Chain() []byte { return w.chain }

// fail replaces whatever answer the write had.
func (w *Write) fail(err error) {
	w.receipt = nil
	w.err = err
}

// standsAlone reports whether the write needs a turn to itself. Upkeep, and control and support batches, may read
// history. That has only what is committed, so it would lack the earlier writes of a shared turn.
func (w *Write) standsAlone() bool {
	return w.Upkeep != nil || w.isStaffBatch()
}

// isStaffBatch reports whether the write is a control or support batch, or a repair.
func (w *Write) isStaffBatch() bool {
	return w.Batch != nil && w.Batch.Events[0].Verb() != "append"
}
