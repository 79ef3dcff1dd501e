package sequencer

import (
	"bytes"
	"fmt"
	"runtime/debug"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/audit"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

// answer gives one write its receipt or its refusal, which holds once the run is committed.
// After an error the state may hold something that the log won't.
func (t *turn) answer(w *Write) error {
	if refusal := t.barred(w); refusal != nil {
		w.err = refusal
		return nil //nolint:nilerr // A refusal is an answer, and leaves the state sound.
	}
	if w.Batch != nil {
		t.sequencer.traffic.Note()
		// The id comes before any fence, so that a retry gets the same answer whatever has happened since.
		first, err := t.run.Outcome(w.ID)
		if err != nil {
			w.err = err
			return nil //nolint:nilerr // Only this write fails, since it has changed nothing.
		}
		if first != nil {
			w.answerAsRepeat(first)
			return nil
		}
	}
	return t.apply(w)
}

// barred returns why a world takes no such write at all, or nil. Such a refusal is not stored under the write's id.
func (t *turn) barred(w *Write) *events.Error {
	name := t.resident.name
	head := t.sequencer.store.Head(name)
	if head.GetDeleted() && !w.Upkeep.GetCreate() && !w.Upkeep.GetDelete() && w.Upkeep.GetRestore() == nil {
		return events.Errorf(events.NotFound,
			"world %s was deleted; write to another, or make it again with `coppice world create`", name)
	}
	if w.Batch != nil && store.IsTooOld(w.ID, head) {
		return events.Errorf(events.TooOld, "id: %s is from before the history that world %s keeps, "+
			"so a repeat can't be told; check the sender's clock, and if that is right, see `coppice reset-clock`",
			w.ID, name)
	}
	if !w.standsAlone() { // Play never reaches into history.
		return nil
	}
	for _, event := range w.Batch.GetEvents() {
		if rewind := event.GetWorldRewound(); rewind != nil && rewind.ToSeq < head.GetBase() {
			return events.Errorf(events.TooOld,
				"world %s keeps its history from seq %d on; rewind to a later one, or load a slot", name, head.Base)
		}
	}
	return nil
}

// answerAsRepeat answers a batch whose id already has an outcome.
func (w *Write) answerAsRepeat(first *stored.Outcome) {
	switch {
	case !bytes.Equal(first.Digest, w.Digest):
		w.err = events.Errorf(events.IdReused, "id: %s was used for other events; give each batch a new ULID", w.ID)
	case first.GetRefusal() != nil:
		w.err = first.GetRefusal()
	default:
		w.receipt = first.GetReceipt()
		w.receipt.Duplicate = true
	}
}

// apply changes the state by a new write, and adds what came of it to the run.
func (t *turn) apply(w *Write) (err error) {
	defer recoverAsError(&err)
	now := t.timeOf(w)
	if w.Upkeep.GetRestore() != nil {
		return t.restoreWorld(w, now)
	}
	if w.Upkeep != nil {
		return t.applyUpkeep(w, now)
	}
	if w.ServiceTime == 0 {
		w.ServiceTime = now
	}
	var actions []*events.Action
	if w.isStaffBatch() {
		actions = audit.OfBatch(w.Batch)
	}
	outcome, err := t.decideAndFold(w, now)
	if err != nil {
		return err
	}
	if err := t.addToRun(w, &outcome); err != nil {
		return err
	}
	if len(actions) == 0 {
		return nil
	}
	audit.MarkRefused(actions, outcome.Receipt, outcome.Refusal)
	return t.note(w, now, actions...)
}

// timeOf returns a write's time, in Unix microseconds. In a cluster it depends only on the stream.
//
// A log's times never run back, so a write to a log that is ahead of the clock can't get its true time. It gets the
// next microsecond, so that a time still tells any two batches apart, and the clock soon catches up with the log.
func (t *turn) timeOf(w *Write) int64 {
	now := w.Time
	if now == 0 {
		now = t.sequencer.tuning.Now().UnixMicro()
	}
	if t.resident.mu.state == nil { // A restore goes on from another log.
		return now
	}
	latest := t.resident.mu.state.Time
	if latest-now > clock.Tolerance.Microseconds() {
		return latest + 1
	}
	return now
}

// recoverAsError, deferred, turns a panic into an error: a bug that one world meets must not take the others down.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("bug: %v\n%s", cause, debug.Stack())
	}
}

// decideAndFold changes the state in place, and leaves the run alone.
func (t *turn) decideAndFold(w *Write, now int64) (projection.Outcome, error) {
	state := t.resident.mu.state
	source := world.TimedSource{Source: t.sequencer.history.Of(t.resident.name), ServiceTime: w.ServiceTime}
	switch {
	case w.Rollback != nil:
		return projection.ApplyRollback(state, source, w.Batch, w.Rollback, now)
	case w.Batch != nil:
		return projection.Apply(state, source, w.Batch, now)
	default:
		return projection.ApplyDecision(state, source, w.Decision, now)
	}
}

// addToRun adds a write's records, blobs and answer. An error or a panic leaves runIsPartial set.
func (t *turn) addToRun(w *Write, outcome *projection.Outcome) error {
	t.runIsPartial = true
	for _, record := range outcome.Records {
		if w.Batch != nil {
			record.BatchId = w.ID[:]
			record.Rollback = w.Rollback != nil
			record.User = w.User
		}
		if err := t.appendRecord(record); err != nil {
			return err
		}
	}
	for _, blob := range outcome.Blobs {
		t.run.AddBlob(store.Blob{Kind: store.ManifestBlob, Data: blob})
	}
	t.keepAnswer(w, outcome)
	t.setAlarm(w, outcome)
	t.runIsPartial = false
	return nil
}

// appendRecord adds a record to the run, and keeps the world's head and its snapshot plan up with it.
func (t *turn) appendRecord(record *stored.Record) error {
	state := t.resident.mu.state
	plan := &t.resident.mu.plan
	head := t.run.Head()
	head.Epoch = state.Epoch
	head.Manifest = state.Manifest.Hash().Bytes()
	for i, fact := range record.Events {
		seq := record.Seq + uint64(i)
		if kinds.Of(fact).Clock {
			// The compactor owes the world a decision up to here.
			head.Owed = seq
		}
		if mayChangeLeases(fact) {
			head.Leased = seq
		}
		plan.tail.Add(state, seq, fact)
	}
	if state.Leases.Len() == 0 {
		head.Leased = 0
	}
	return t.run.Append(record)
}

func mayChangeLeases(fact *events.Event) bool {
	return fact.GetShardStarted() != nil || fact.GetShardEvicted() != nil || fact.GetLevelEntered() != nil
}

// keepAnswer answers a write. It stores a batch's answer under its id, and moves the compactor's cursor for a decision.
func (t *turn) keepAnswer(w *Write, outcome *projection.Outcome) {
	w.receipt = outcome.Receipt
	kept := &stored.Outcome{Digest: w.Digest, Answer: &stored.Outcome_Receipt{Receipt: outcome.Receipt}}
	if outcome.Refusal != nil {
		// A refusal is kept too. Otherwise a late copy could succeed after its sender was told that it had failed.
		w.err = outcome.Refusal
		kept.Answer = &stored.Outcome_Refusal{Refusal: outcome.Refusal}
	}
	switch {
	case w.Batch != nil:
		t.run.SetOutcome(w.ID, kept)
	case outcome.Refusal == nil && w.Decision.Through > 0:
		head := t.run.Head()
		head.Decided = max(head.Decided, w.Decision.Through)
	}
}
