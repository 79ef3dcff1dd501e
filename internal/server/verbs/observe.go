package verbs

import (
	"context"
	"slices"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/telemetry"
)

// observe begins the record of a request, which end finishes. Watchers ask
// all the time, so a request that only reads begins no trace of its own.
func (s *Service) observe(ctx context.Context, r Request) (_ context.Context, end func(*events.Error)) {
	var span telemetry.Span
	if _, known := verbsByName()[r.Verb]; known && (r.Trace.Parent != "" || slices.Contains(writingVerbs, r.Verb)) {
		ctx, span = s.telemetry.Serve(ctx, r.Verb, r.World, r.Trace)
	}
	return ctx, func(failure *events.Error) {
		if s.telemetry.Answered(ctx, label(r.Verb), failure); failure != nil {
			span.End(failure)
		} else {
			span.End(nil)
		}
	}
}

var writingVerbs = []string{"append", "control", "support", "rollback", "revert"}

// label keeps a metric's labels from being the sender's to choose.
func label(verb string) string {
	if _, known := verbsByName()[verb]; !known {
		return "unknown"
	}
	return verb
}

// submit gives a write its place in the order, and returns once it is on disk.
func (s *Service) submit(ctx context.Context, verb string, w *sequencer.Write) (receipt *events.Receipt, err error) {
	began := time.Now()
	if w.Batch != nil {
		s.clock.Witness(w.ID.Timestamp())
		if s.cluster == nil { // A follower hears it in the stream.
			s.Hear(w.World, w.Batch.Shard, w.Batch.Session)
		}
		release := s.leases.Hold(w.World, w.Batch.Shard, w.Batch.Session)
		defer release()
	}
	w.ServiceTime = s.serviceTime.now()
	ctx, span := s.telemetry.Step(ctx, "commit", w.World)
	if slices.ContainsFunc(w.Batch.GetEvents(), (*events.Event).IsClockEvent) {
		committed := s.telemetry.Cause(ctx, w.World)
		defer func() { committed(receipt.GetSeq()) }()
	}
	span.Note("events", uint64(len(w.Batch.GetEvents())+len(w.Decision.GetEvents())))
	if receipt, err = s.order.Submit(w); err == nil {
		span.Note("seq", receipt.Seq)
		s.telemetry.Received(ctx, verb, receipt, time.Since(began))
	}
	span.End(err)
	return receipt, err
}
