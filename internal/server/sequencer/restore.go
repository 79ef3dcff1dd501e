package sequencer

import (
	"github.com/coppice/coppice/events"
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
	} else {
		mark, err := history.MarkRestore(t.run, state, now, data.Head(name))
		if err != nil {
			return err
		}
		w.receipt = &events.Receipt{Seq: mark.Seq, Epoch: mark.Epoch}
		t.run.SetOutcome(w.ID, &stored.Outcome{Digest: w.Digest, Answer: &stored.Outcome_Receipt{Receipt: w.receipt}})
	}
	t.dropPieces(pieces)
	t.runIsPartial = false
	return nil
}
