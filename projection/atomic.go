package projection

import (
	"errors"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// runOrRefuse is run for a batch that may be refused halfway: an atomic one (W1), or one that may lead to
// too many facts. It then leaves the world as it was. That takes a freeze, which other batches are spared.
func runOrRefuse(w *world.World, source Source, sent *events.Batch, time int64) (Outcome, error) {
	before := w.Freeze()
	var meter factMeter
	var refusal *events.Error
	outcome, err := run(w, source, sent.Shard, sent.Events, time, func(b *batch.Batch) error {
		b.Atomic = sent.Atomic
		err := meter.decide(b)
		switch {
		case errors.Is(err, errTooManyFacts):
			refusal = tooManyFacts(b.Index)
		case err == nil && sent.Atomic:
			refusal = conflictOf(b)
		}
		if refusal == nil {
			return err
		}
		refusal.Index = new(uint32(b.Index))
		return refusal
	})
	if refusal == nil {
		return outcome, err
	}
	*w = *before.Thaw()
	return Outcome{Refusal: refusal}, nil
}

// conflictOf returns an atomic batch's refusal if its present event was left out, or else nil.
func conflictOf(b *batch.Batch) *events.Error {
	i := slices.IndexFunc(b.Receipt.Issues, func(issue *events.Issue) bool { return !issue.GetApplied() })
	if i < 0 {
		return nil
	}
	issue := b.Receipt.Issues[i]
	refusal := events.Errorf(events.Conflict, "events[%d]: %s: %s. The batch is atomic, so none of it is stored",
		b.Index, issue.Code, issue.Message)
	refusal.Issue = issue
	return refusal
}
