package shard

import (
	"cmp"
	"context"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/coppice/coppice/events"
)

const (
	// eventsField is the number of Batch.events.
	eventsField = 3
	// maxBodyBytes leaves room for a batch's other fields.
	maxBodyBytes = events.MaxBatchBytes - events.MaxNameBytes - 256
)

// kind is what the events of one batch have in common.
type kind struct {
	verb  string
	epoch uint64
	// presence is for events that only say where the shard is, which holds in any epoch.
	presence bool
	// anyBuild is for what a pinned manifest must not refuse: binding another, starting and leaving.
	anyBuild bool
	// atomic is for a batch of one call, so that no other call's event can refuse it.
	atomic bool
}

// effects are what a batch has if any of its events does.
type effects struct {
	clock, enters bool
	// lease is that of the last shard_started, in seconds, or nil if there is none.
	lease *float64
}

// classify checks one call's events and says how they must travel.
func classify(list []*events.Event) (kind, effects, error) {
	switch {
	case len(list) == 0:
		return kind{}, effects{}, events.Errorf(events.Invalid, "no events were given")
	case len(list) > events.MaxBatchEvents:
		return kind{}, effects{}, events.Errorf(events.TooLarge,
			"%d events are more than can commit together; give at most %d a call", len(list), events.MaxBatchEvents)
	}
	k, t := kind{verb: list[0].Verb(), presence: true}, effects{}
	for i, event := range list {
		if err := checkEvent(event, k.verb); err != nil {
			return kind{}, effects{}, atIndex(err, i)
		}
		t.clock = t.clock || event.IsClockEvent()
		switch event.Body.(type) {
		case *events.Event_LevelEntered:
			t.enters = true
		case *events.Event_ShardStarted:
			t.lease = new(event.GetShardStarted().GetLease())
		case *events.Event_LevelLeft:
		case *events.Event_DesignSet:
			k.anyBuild, k.presence = true, false
		default:
			k.presence = false
		}
	}
	k.anyBuild = k.anyBuild || k.presence && !t.enters
	return k, t, nil
}

func checkEvent(event *events.Event, verb string) error {
	if err := event.Check(); err != nil {
		return err
	}
	switch own := event.Verb(); {
	case own != "append" && own != "control":
		return events.Errorf(events.Invalid, "%s is the service's to write, not a shard's", event.Type())
	case own != verb:
		return events.Errorf(events.Invalid, "%s goes by the %s verb and the call's first event by %s; send them apart",
			event.Type(), own, verb)
	}
	return nil
}

// batch gathers the events of successive calls, already encoded.
type batch struct {
	traces []trace.SpanContext
	kind
	effects
	body   []byte
	events int
	calls  []call
	// sealed is set once the batch is in flight and can take no more.
	sealed bool
	// sent is the head with which an earlier client sent the batch, until it has been sent so again.
	sent *events.Batch
	// done is closed once every call has its outcome.
	done chan struct{}
}

// call is the stretch of a batch that one Send or Submit filled.
type call struct {
	events, bytes span
	// awaited is false if the caller kept no Pending.
	awaited bool
	outcome *outcome
}

type span struct{ from, to uint32 }

// inRequest returns where the call's events were in the request that gave its outcome.
func (c call) inRequest() span {
	return span{c.events.from - c.outcome.first, c.events.to - c.outcome.first}
}

// outcome is the answer to one request, which held one or more calls.
type outcome struct {
	// first is where in the batch the request's events began.
	first   uint32
	receipt *events.Receipt
	err     error
}

func (b *batch) takes(k kind, count, size int) bool {
	return b != nil && !b.sealed && b.kind == k && !k.atomic &&
		b.events+count <= events.MaxBatchEvents && len(b.body)+size <= maxBodyBytes
}

func (b *batch) add(t effects, count int, encoded []byte, awaited bool) Pending {
	b.calls = append(b.calls, call{
		events:  span{uint32(b.events), uint32(b.events + count)},
		bytes:   span{uint32(len(b.body)), uint32(len(b.body) + len(encoded))},
		awaited: awaited,
	})
	b.body = append(b.body, encoded...)
	b.events += count
	b.clock, b.enters = b.clock || t.clock, b.enters || t.enters
	b.lease = cmp.Or(t.lease, b.lease)
	return Pending{b, len(b.calls) - 1}
}

func (b *batch) wait(ctx context.Context) error {
	select {
	case <-b.done:
	case <-ctx.Done():
	}
	select {
	case <-b.done: // An outcome beats a context that has also ended.
		return nil
	default:
		return context.Cause(ctx)
	}
}

// encodedBatch is a Batch whose events are bytes already.
type encodedBatch struct {
	*events.Batch
	body []byte
}

// MarshalVT relies on protobuf messages merging when their bytes are joined.
func (e encodedBatch) MarshalVT() ([]byte, error) {
	head, err := e.Batch.MarshalVT()
	return slices.Concat(head, e.body), err
}
