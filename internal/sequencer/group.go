package sequencer

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/history"
	"github.com/coppice/coppice/internal/store"
	"github.com/coppice/coppice/internal/stored"
	"github.com/coppice/coppice/projection"
)

// A group closes when the queue is empty, or at these bounds on how long its first write waits.
const (
	groupBytes  = 2 << 20
	groupWrites = 4096
)

// group is the writes that share a commit.
type group struct {
	*Sequencer
	tx     *store.Group
	writes []*Write
	// locked holds the worlds that the group has changed. Readers wait for them until the commit.
	locked map[string]*resident
}

func (q *Sequencer) writeGroups() {
	for w := range q.queue {
		for w != nil {
			w = q.writeGroup(w)
		}
	}
}

// writeGroup commits w with what is queued behind it, and returns a write that must begin the next group, if it met one.
func (q *Sequencer) writeGroup(w *Write) (next *Write) {
	if err := q.store.Recover(); err != nil {
		w.err = err
		close(w.done)
		return nil
	}
	g := group{Sequencer: q, tx: q.store.Begin(), locked: map[string]*resident{}}
	defer g.commit()
	for g.add(w) && !w.standsAlone() && g.tx.Size() < groupBytes && len(g.writes) < groupWrites {
		select {
		case w = <-q.queue:
			if w == nil || w.standsAlone() {
				return w
			}
		default:
			return nil
		}
	}
	return nil
}

// standsAlone is true for a write that may reach into history, which has only what is committed.
func (w *Write) standsAlone() bool { return w.Batch != nil && w.Batch.Events[0].Verb() != "append" }

// add reports false if the write failed and left its world in an unknown state.
func (g *group) add(w *Write) (ok bool) {
	g.writes = append(g.writes, w)
	for _, blob := range w.Blobs {
		g.tx.AddBlob(blob)
	}
	if w.Blobs != nil || w.Batch != nil && g.answerRepeat(w) {
		return true
	}
	r := g.locked[w.World]
	if r == nil {
		if r, w.err = g.lock(w.World); w.err != nil {
			return true
		}
		g.locked[w.World] = r
	}
	outcome, err := g.apply(r, w)
	if err == nil {
		err = g.keep(r, w, &outcome)
	}
	if err != nil {
		w.err, r.spoiled = err, true
	}
	return err == nil
}

// answerRepeat reports whether the batch's id is known, or can't be looked up.
func (g *group) answerRepeat(w *Write) bool {
	first, err := g.tx.Outcome(w.World, w.ID)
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

func (g *group) apply(r *resident, w *Write) (outcome projection.Outcome, err error) {
	defer func() { // A bug that one batch meets must not take the other worlds down.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bug: %v\n%s", cause, debug.Stack())
		}
	}()
	now, source := time.Now().UnixMicro(), g.history.Of(w.World)
	if w.Batch != nil {
		return projection.Apply(r.state, source, w.Batch, now)
	}
	return projection.ApplyDecision(r.state, source, w.Decision, now)
}

// keep puts an outcome into the transaction.
func (g *group) keep(r *resident, w *Write, outcome *projection.Outcome) error {
	for _, record := range outcome.Records {
		if w.Batch != nil {
			record.BatchId = w.ID[:]
		}
		if err := g.tx.Append(w.World, record); err != nil {
			return err
		}
		head := g.tx.Head(w.World)
		head.Epoch, head.Manifest = r.state.Epoch, r.state.Manifest.Hash().Bytes()
		for i, fact := range record.Events {
			if fact.IsClockEvent() {
				head.Owed = record.Seq + uint64(i)
			}
			r.tail += history.Weight(r.state, fact)
			r.replaced = r.replaced || fact.GetSlotLoaded() != nil
		}
	}
	for _, blob := range outcome.Blobs {
		g.tx.AddBlob(store.Blob{Kind: store.ManifestBlob, Data: blob})
	}

	answer := &stored.Outcome{Digest: w.Digest, Answer: &stored.Outcome_Receipt{Receipt: outcome.Receipt}}
	if w.receipt = outcome.Receipt; outcome.Refusal != nil {
		w.err, answer.Answer = outcome.Refusal, &stored.Outcome_Refusal{Refusal: outcome.Refusal}
	}
	switch {
	case w.Batch != nil:
		g.tx.SetOutcome(w.World, w.ID, answer)
	case outcome.Refusal == nil && w.Decision.Through > 0:
		head := g.tx.Head(w.World)
		head.Decided = max(head.Decided, w.Decision.Through)
	}
	return nil
}

// commit syncs, then lets readers see the worlds, then answers.
func (g *group) commit() {
	err := g.tx.Commit()
	for _, r := range g.locked {
		if err != nil || r.spoiled {
			r.unload()
		} else {
			r.manifest.Store(r.state.Manifest)
			g.considerSnapshot(r)
		}
		r.mu.Unlock()
	}
	for _, w := range g.writes {
		if err != nil {
			w.receipt, w.err = nil, err
		}
		close(w.done)
	}
}
