package support

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
)

// Refuse returns why a support batch can't be taken by a world at all, or nil.
func Refuse(w *world.World, batch *events.Batch) *events.Error {
	for i, event := range batch.Events {
		var refusal *events.Error
		switch body := event.Body.(type) {
		case *events.Event_WorldForked:
			if w.Seq > 0 || i > 0 {
				refusal = events.Errorf(events.Invalid, "events[%d].world_forked: a fork must be a world's first event; fork under a new name", i)
			}
		case *events.Event_WorldRewound:
			if to := body.WorldRewound.ToSeq; to > w.Seq {
				refusal = events.Errorf(events.NotFound, "events[%d].world_rewound: the world has no seq %d; it runs to %d", i, to, w.Seq)
			}
		}
		if refusal != nil {
			refusal.Index = new(uint32(i))
			return refusal
		}
	}
	return nil
}

// Rewind decides a world_rewound.
func Rewind(b *batch.Batch, e *events.WorldRewound) error {
	then, err := b.Source.StateAt(e.ToSeq)
	if err != nil {
		return err
	}
	e.PlayTime, e.GameTime = new(then.Clocks.Play), then.Clocks.GameTime()
	levels.TimeRestored(b, then)
	return b.Keep()
}

// Forked folds a world_forked.
func Forked(w *world.World, source batch.Source, e *events.WorldForked) error {
	state, err := source.Staged(design.ParseHash(e.Staged))
	if err != nil {
		return err
	}
	state.Time = w.Time
	*w = *state
	return nil
}
