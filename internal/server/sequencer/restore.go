package sequencer

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/audit"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/wire/stored"
)

// restoreWorld replaces a world by an export of it that was staged in pieces, and ends that with a world_restored.
// The turn has no state, and leaves none: the world's next use loads it from the new log.
func (t *turn) restoreWorld(w *Write, now int64) error {
	pieces := w.Upkeep.GetRestore()
	// A repeat must not take away what has been played since the first.
	first, err := t.run.Outcome(w.ID)
	if err != nil {
		return err
	}
	if first != nil {
		w.answerAsRepeat(first)
		t.dropPieces(pieces)
		return nil
	}

	data := t.sequencer.store
	name := t.resident.name
	t.runIsPartial = true
	t.run = data.NewReplacement(name)
	state, refusal, err := t.fillRun(pieces, "restored")
	if err != nil {
		return err
	}
	if refusal != nil {
		w.err = refusal
		t.run = data.NewRun(name)
	} else if err := t.markRestore(w, state, now); err != nil {
		return err
	}
	t.dropPieces(pieces)
	t.runIsPartial = false
	return nil
}

// markRestore ends the run's log, whose fold is state, with its mark, and answers the write.
func (t *turn) markRestore(w *Write, state *world.World, now int64) error {
	replaced := t.sequencer.store.Head(t.resident.name)
	mark, err := history.MarkRestore(t.run, state, now, replaced)
	if err != nil {
		return err
	}
	w.receipt = &events.Receipt{Seq: mark.Seq, Epoch: mark.Epoch}
	t.run.SetOutcome(w.ID, &stored.Outcome{Digest: w.Digest, Answer: &stored.Outcome_Receipt{Receipt: w.receipt}})
	if w.Action == nil {
		return nil
	}
	w.Action.Detail = audit.Extend(w.Action.Detail, &events.WorldRestored{Epoch: mark.Epoch, ReplacedSeq: replaced.GetSeq()})
	return t.note(w, now, w.Action)
}
