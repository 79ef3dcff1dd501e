package support

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/slots"
)

func init() {
	batch.Register(kinds.WorldRewound, batch.Rule[*events.WorldRewound]{
		Refuse: refuseRewind,
		Decide: rewind,
		Fold:   foldRewind,
	})
	batch.Register(kinds.WorldForked, batch.Rule[*events.WorldForked]{
		Refuse: refuseFork,
		Decide: batch.AsSent[*events.WorldForked],
		Fold:   foldFork,
	})
}

func refuseRewind(w *world.World, index int, e *events.WorldRewound) *events.Error {
	if e.ToSeq <= w.Seq {
		return nil
	}
	return events.Errorf(events.NotFound, "events[%d].world_rewound: the world has no seq %d; it runs to %d",
		index, e.ToSeq, w.Seq)
}

// rewind decides a world_rewound.
func rewind(b *batch.Batch, e *events.WorldRewound) error {
	then, err := b.Source.StateAt(e.ToSeq)
	if err != nil {
		return err
	}
	e.PlayTime, e.GameTime = new(then.Clocks.Play), then.Clocks.GameTime()
	e.Detaches = then.HasAttachments()
	levels.TimeRestored(b, then)
	spent, err := records.WaitingTriggersToday(b.World, then)
	if err != nil {
		return err
	}
	if err := b.Keep(); err != nil {
		return err
	}
	return slots.Rearm(b, spent)
}

func foldRewind(f batch.Fact, e *events.WorldRewound) error {
	return slots.BringBack(f, e.ToSeq, e.Detaches)
}

func refuseFork(w *world.World, index int, _ *events.WorldForked) *events.Error {
	if w.Seq == 0 && index == 0 {
		return nil
	}
	return events.Errorf(events.Invalid,
		"events[%d].world_forked: a fork must be a world's first event; fork under a new name", index)
}

// foldFork folds a world_forked.
func foldFork(f batch.Fact, e *events.WorldForked) error {
	state, err := f.Source.Staged(design.ParseHash(e.Staged))
	if err != nil {
		return err
	}
	state.Time = f.World.Time
	if e.WithShards && state.Clocks.HasReal { // A replay goes on from that moment, and not from the present (X3).
		state.RealOrigin = world.OriginOf(state.Clocks.Real, state.Time)
	}
	*f.World = *state
	return nil
}
