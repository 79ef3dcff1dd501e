package sequencer

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

// A turn ends when its run is taken into a commit, or at these bounds on how long its first write waits.
const (
	turnBytes  = 1 << 20
	turnWrites = 4096
)

// turn is the writes of one world that share a commit.
type turn struct {
	*Sequencer
	*resident
	run    *store.Run
	writes []*Write
	// torn is set while the run holds only a part of a write, and unsound once the state may hold something that the log won't.
	torn, unsound bool
}

// takeTurn applies first and what is queued behind it, commits, lets readers see the world, and only then answers.
func (q *Sequencer) takeTurn(r *resident, first *Write) {
	t := turn{Sequencer: q, resident: r, writes: []*Write{first}}
	r.mu.Lock()
	err := q.store.Recover()
	if err == nil {
		err = t.begin()
	}
	if err == nil {
		err = t.applyAndCommit()
	}
	r.mu.Unlock()
	for _, w := range t.writes {
		if err != nil {
			w.receipt, w.err = nil, err
		}
		close(w.done)
	}
}

func (t *turn) begin() error {
	err := t.load(t.resident)
	t.run = t.store.NewRun(t.name)
	return err
}

// end keeps the world in memory only if the log has all that it holds.
func (t *turn) end(committed bool) {
	if committed {
		t.considerSnapshot(t.resident)
	} else {
		t.state, t.frozen = nil, nil
	}
}

// answer gives a write its receipt or refusal. After an error the state may hold something that the log won't.
func (t *turn) answer(w *Write) error {
	if refusal := t.barred(w); refusal != nil {
		w.err = refusal
		return nil //nolint:nilerr // A refusal is an answer, and leaves the state sound.
	}
	if w.Batch != nil && t.answerRepeat(w) {
		return nil
	}
	return t.apply(w)
}

func (t *turn) applyAndCommit() error {
	arrived := t.queue.arrived
	more, err := t.applyFrom(t.writes[0])
	if !more {
		arrived = nil
	}
	if err == nil {
		err = t.commit(t.run, arrived, func() (bool, error) { return t.applyFrom(t.next()) })
	}
	t.end(err == nil && !t.unsound)
	return err
}

// next takes a further write into the turn, or returns nil.
func (t *turn) next() *Write {
	w := t.queue.nextToShare()
	if w != nil {
		t.writes = append(t.writes, w)
	}
	return w
}

// applyFrom applies a write and those queued behind it, and reports whether the turn has room for more. After an error the run is torn.
func (t *turn) applyFrom(w *Write) (more bool, err error) {
	for ; w != nil; w = t.next() {
		if err := t.answer(w); err != nil {
			if w.receipt, w.err, t.unsound = nil, err, true; t.torn {
				return false, err
			}
		}
		if t.unsound || w.standsAlone() || t.run.Size() >= turnBytes || len(t.writes) >= turnWrites {
			return false, nil
		}
	}
	return true, nil
}

// standsAlone is true for a write that may reach into history, which has only what is committed.
func (w *Write) standsAlone() bool {
	return w.Upkeep != nil || w.Batch != nil && w.Batch.Events[0].Verb() != "append"
}

// answerRepeat reports whether the batch's id is known, or can't be looked up.
func (t *turn) answerRepeat(w *Write) bool {
	first, err := t.run.Outcome(w.ID)
	switch {
	case err != nil:
		w.err = err
	case first == nil:
		return false
	case !bytes.Equal(first.Digest, w.Digest):
		w.err = events.Errorf(events.IdReused, "id: %s was used for other events; give each batch a new ULID", w.ID)
	case first.GetRefusal() != nil:
		w.err = first.GetRefusal()
	default:
		w.receipt = first.GetReceipt()
		w.receipt.Duplicate = true
	}
	return true
}

func (t *turn) apply(w *Write) (err error) {
	defer contain(&err)
	var outcome projection.Outcome
	switch now, source := cmp.Or(w.Time, time.Now().UnixMicro()), t.history.Of(t.name); {
	case w.Upkeep != nil:
		t.torn = true
		err = t.upkeep(w, now)
		t.torn = err != nil
		return err
	case w.Rollback != nil:
		outcome, err = projection.ApplyRollback(t.state, source, w.Batch, w.Rollback, now)
	case w.Batch != nil:
		outcome, err = projection.Apply(t.state, source, w.Batch, now)
	default:
		outcome, err = projection.ApplyDecision(t.state, source, w.Decision, now)
	}
	if err != nil {
		return err
	}
	t.torn = true
	for _, record := range outcome.Records {
		if w.Batch != nil {
			record.BatchId, record.Rollback = w.ID[:], w.Rollback != nil
		}
		if err := t.appendRecord(record); err != nil {
			return err
		}
	}
	for _, blob := range outcome.Blobs {
		t.run.AddBlob(store.Blob{Kind: store.ManifestBlob, Data: blob})
	}
	t.keepAnswer(w, &outcome)
	t.torn = false
	return nil
}

// contain, deferred, turns a panic into an error: a bug that one world meets must not take the others down.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("bug: %v\n%s", cause, debug.Stack())
	}
}

func (t *turn) appendRecord(record *stored.Record) error {
	head := t.run.Head()
	head.Epoch, head.Manifest = t.state.Epoch, t.state.Manifest.Hash().Bytes()
	for i, fact := range record.Events {
		if fact.IsClockEvent() {
			head.Owed = record.Seq + uint64(i)
		}
		t.tail += history.Weight(t.state, fact)
		t.replaced = t.replaced || fact.GetSlotLoaded() != nil || fact.GetWorldRewound() != nil
	}
	return t.run.Append(record)
}

// keepAnswer stores a batch's outcome under its id, or moves the cursor for a decision.
func (t *turn) keepAnswer(w *Write, outcome *projection.Outcome) {
	answer := &stored.Outcome{Digest: w.Digest, Answer: &stored.Outcome_Receipt{Receipt: outcome.Receipt}}
	if w.receipt = outcome.Receipt; outcome.Refusal != nil {
		w.err, answer.Answer = outcome.Refusal, &stored.Outcome_Refusal{Refusal: outcome.Refusal}
	}
	switch {
	case w.Batch != nil:
		t.run.SetOutcome(w.ID, answer)
	case outcome.Refusal == nil && w.Decision.Through > 0:
		head := t.run.Head()
		head.Decided = max(head.Decided, w.Decision.Through)
	}
}
