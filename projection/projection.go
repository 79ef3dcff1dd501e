// Package projection turns a world's events into its state.
//
// Deciding is apart from folding. [Apply] resolves each event against the state
// and logs what really happened as facts, each complete by itself. [Fold] only
// applies facts, and consults no regrowth, area or trigger rule.
//
// Both are deterministic, and neither reads a clock. An error from either means
// that the [Source] failed or the log is from a later version: it is never an
// issue with an event, and the world that was passed in must be thrown away.
//
// The package serves Coppice's own programs; its parameters are internal types.
package projection

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/support"
)

// Source reaches stored designs and the world's earlier states.
type Source = world.Source

// recordEvents keeps one record small enough to read quickly, when an event leads to very many facts.
const recordEvents = 2048

// Outcome is what a batch or a decision led to.
type Outcome struct {
	// Receipt is nil if there is a Refusal.
	Receipt *events.Receipt
	Refusal *events.Error
	// Records hold the facts, which are already folded.
	Records []*stored.Record
	// Blobs must be stored with the records, each under its hash.
	Blobs [][]byte
}

// Apply decides and folds a checked batch that was ordered at a time, in Unix
// microseconds. It takes the batch's events over.
func Apply(w *world.World, source Source, sent *events.Batch, time int64) (Outcome, error) {
	if refusal := fence(w, sent); refusal != nil {
		return Outcome{Refusal: refusal}, nil //nolint:nilerr // A refusal is an answer, and leaves the world sound.
	}
	if sent.Atomic || slices.ContainsFunc(sent.Events, func(event *events.Event) bool { return kinds.Of(event).FansOut }) {
		return runOrRefuse(w, source, sent, time)
	}
	return run(w, source, sent.Shard, sent.Events, time, decide)
}

// ApplyRollback is [Apply] for a batch of one rolled_back, and the plan that it opens.
func ApplyRollback(w *world.World, source Source, sent *events.Batch, plan *undo.Plan, time int64) (Outcome, error) {
	var refusal *events.Error
	switch {
	case plan.Epoch != w.Epoch || w.LastRollback > plan.Through:
		refusal = events.Errorf(events.StaleEpoch, "the world was loaded, rewound or rolled back after the preview; preview again")
	case plan.Manifest != w.Manifest.Hash():
		refusal = events.Errorf(events.DesignMismatch, "the world got a new design after the preview; preview again")
	default:
		return run(w, source, sent.Shard, sent.Events, time, func(b *batch.Batch) error { return support.RollBack(b, plan) })
	}
	return Outcome{Refusal: refusal}, nil
}

// ApplyDecision is [Apply] for a compactor's decision.
func ApplyDecision(w *world.World, source Source, decision *events.Decision, time int64) (Outcome, error) {
	switch {
	case decision.Epoch != w.Epoch:
		return Outcome{Refusal: staleEpoch(w, decision.Epoch)}, nil
	case design.ParseHash(decision.Design) != w.Manifest.Hash():
		return Outcome{Refusal: designMismatch(w)}, nil
	case decision.Through > w.Seq:
		return Outcome{Refusal: events.Errorf(events.Invalid, "through: %d is past the world's seq, %d", decision.Through, w.Seq)}, nil
	}
	return run(w, source, "", withReading(w, decision, serviceTime(source, time)), time, decide)
}

// run decides some events in turn. Each fact is folded before the next event is decided.
func run(w *world.World, source Source, shard string, list []*events.Event, time int64, decide func(*batch.Batch) error) (Outcome, error) {
	var records []*stored.Record
	var open *stored.Record
	b := batch.Batch{World: w, Source: source, Shard: shard, Time: max(time, w.Time), Receipt: new(events.Receipt)}
	b.ServiceTime = serviceTime(source, time)
	b.Log = func(fact *events.Event) error {
		if err := levels.StampRealTime(&b, fact); err != nil {
			return err
		}
		if err := enginestate.Stamp(&b, fact); err != nil {
			return err
		}
		if open == nil || len(open.Events) == recordEvents {
			open = newRecord(w, shard, time, min(len(list)-b.Index, recordEvents))
			records = append(records, open)
		}
		fact.WatchesClocks = levels.NeedsWatch(w, fact)
		open.Events = append(open.Events, fact)
		return fold(w, source, open, fact, true)
	}
	for b.Index, b.Event = range list {
		if err := decide(&b); err != nil {
			return Outcome{}, err
		}
	}
	b.Receipt.Seq = w.Seq
	b.Receipt.Epoch = w.Epoch
	b.Receipt.PlayTime = new(w.Clocks.Play)
	b.Receipt.GameTime = w.Clocks.GameTime()
	if w.Clocks.HasReal {
		b.Receipt.RealTime = new(w.Clocks.Real)
	}
	return Outcome{Receipt: b.Receipt, Records: records, Blobs: b.Blobs}, nil
}

// newRecord opens the record that the world's next fact goes into, with room for some facts.
func newRecord(w *world.World, shard string, time int64, room int) *stored.Record {
	return &stored.Record{
		Seq:      w.Seq + 1,
		Time:     max(time, w.Time),
		Shard:    shard,
		Epoch:    w.Epoch,
		PlayTime: w.Clocks.Play,
		GameTime: w.Clocks.GameTime(),
		Events:   make([]*events.Event, 0, room),
	}
}
