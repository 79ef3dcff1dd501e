package verbs

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// compactorPatience is how long a request waits for the compactor.
const compactorPatience = 2 * time.Second

// digestBytes is ample for telling two batches of one id apart.
const digestBytes = 12

// writer returns the function that answers append, control or support. They differ only in the events they allow.
func writer(verb string) func(*call, *events.Batch) (*events.Receipt, error) {
	return func(c *call, batch *events.Batch) (*events.Receipt, error) {
		if err := batch.Check(verb); err != nil {
			return nil, err
		}
		return c.write(verb, batch)
	}
}

// write stores a checked batch, and returns once it is on disk.
func (c *call) write(verb string, batch *events.Batch) (*events.Receipt, error) {
	// The digest is of the batch as it was sent, so it comes before prepare changes any event.
	digest, err := digestOf(batch)
	if err != nil {
		return nil, err
	}
	// toSettle has the indexes of the clock events whose decisions the sender wants to wait for.
	var toSettle []uint32
	for i, event := range batch.Events {
		if err := c.prepare(event); err != nil {
			return nil, atIndex(err, i)
		}
		if batch.Settle && event.IsClockEvent() {
			toSettle = append(toSettle, uint32(i))
		}
	}

	if slices.ContainsFunc(batch.Events, rewritesComponent) {
		if err := c.reserve(events.MaxBatchFactBytes); err != nil {
			return nil, err
		}
	}
	w := &sequencer.Write{World: c.world, Batch: batch, ID: ulid.MustParseStrict(batch.Id), Digest: digest}
	if verb != "append" {
		w.User = c.user
	}
	receipt, err := c.submit(c.ctx, verb, w)
	if err != nil || len(toSettle) == 0 {
		return receipt, err
	}

	c.release()
	settled := c.awaitDecided(receipt.Seq)
	if !settled {
		receipt.Issues = append(receipt.Issues, &events.Issue{
			Code:    events.Unsettled,
			Indexes: toSettle,
			Applied: new(true),
			Message: "the batch is stored, but its clock events are not decided yet; check that a compactor is running",
		})
	}
	return receipt, nil
}

func rewritesComponent(event *events.Event) bool {
	kind := kinds.Of(event)
	return kind.FansOut && kind.Writes == traits.Writes_component
}

var digestBuffers = sync.Pool{New: func() any { return new([]byte) }}

// digestOf hashes the canonical bytes of a batch's events, so a retry may come in either format.
func digestOf(batch *events.Batch) ([]byte, error) {
	buf, _ := digestBuffers.Get().(*[]byte)
	defer digestBuffers.Put(buf)
	data, err := codec.AppendEvents((*buf)[:0], 1, batch.Events...)
	if batch.Atomic { // An answer to the same events without it may have left some out.
		data = append(data, 0)
	}
	*buf = data
	sum := sha256.Sum256(data)
	return sum[:digestBytes], err
}

// atIndex makes a refusal name the event that it is about.
func atIndex(err error, index int) error {
	refusal, ok := err.(*events.Error) //nolint:errorlint // As in Service.failure.
	if !ok {
		return err
	}
	located := events.Errorf(refusal.Code, "events[%d]: %s", index, refusal.Message)
	located.Index = new(uint32(index))
	return located
}

// awaitDecided reports whether the compactor has decided the clock events up to a seq, after waiting a while for it.
func (c *call) awaitDecided(seq uint64) bool {
	if seq == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(c.ctx, compactorPatience)
	defer cancel()
	return c.store.Await(ctx, c.world, func(head *stored.Head) bool {
		return head.Decided >= min(head.Owed, seq)
	})
}

// decide stores a compactor's decision. That needs no id, since to apply one twice changes nothing.
func (c *call) decide(decision *events.Decision) (*events.Receipt, error) {
	if err := decision.Check(); err != nil {
		return nil, err
	}
	if _, err := c.head(); err != nil {
		return nil, err
	}
	return c.submit(c.ctx, "decide", &sequencer.Write{World: c.world, Decision: decision})
}
