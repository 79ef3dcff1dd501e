package verbs

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// compactorPatience is how long a request waits for the compactor.
const compactorPatience = 2 * time.Second

// digestBytes is ample for telling two batches of one id apart.
const digestBytes = 12

func writer(verb string) func(*call, *events.Batch) (*events.Receipt, error) {
	return func(c *call, batch *events.Batch) (*events.Receipt, error) {
		if err := batch.Check(verb); err != nil {
			return nil, err
		}
		return c.write(verb, batch)
	}
}

func (c *call) write(verb string, batch *events.Batch) (*events.Receipt, error) {
	digest, err := digestOf(batch)
	if err != nil {
		return nil, err
	}
	var clockEvents []uint32
	for i, event := range batch.Events {
		if err := c.prepare(event); err != nil {
			return nil, atIndex(err, i)
		}
		if batch.Settle && event.IsClockEvent() {
			clockEvents = append(clockEvents, uint32(i))
		}
	}
	receipt, err := c.submit(c.ctx, verb, &sequencer.Write{World: c.world, Batch: batch, ID: ulid.MustParseStrict(batch.Id), Digest: digest})
	if err == nil && len(clockEvents) > 0 && !c.awaitDecided(receipt.Seq) {
		receipt.Issues = append(receipt.Issues, &events.Issue{
			Code: events.Unsettled, Indexes: clockEvents, Applied: new(true),
			Message: "the batch is stored, but its clock events are not decided yet; check that a compactor is running",
		})
	}
	return receipt, err
}

var digestBuffers = sync.Pool{New: func() any { return new([]byte) }}

// digestOf is the same for a batch in JSON and in protobuf.
func digestOf(batch *events.Batch) ([]byte, error) {
	buf, _ := digestBuffers.Get().(*[]byte)
	defer digestBuffers.Put(buf)
	data, err := codec.AppendEvents((*buf)[:0], 1, batch.Events...)
	*buf = data
	sum := sha256.Sum256(data)
	return sum[:digestBytes], err
}

func atIndex(err error, index int) error {
	refusal, ok := err.(*events.Error) //nolint:errorlint // As in Service.failure.
	if !ok {
		return err
	}
	located := events.Errorf(refusal.Code, "events[%d]: %s", index, refusal.Message)
	located.Index = new(uint32(index))
	return located
}

// awaitDecided waits a while for the clock events up to a seq.
func (c *call) awaitDecided(seq uint64) bool {
	if seq == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(c.ctx, compactorPatience)
	defer cancel()
	return c.store.Await(ctx, c.world, func(head *stored.Head) bool { return head.Decided >= min(head.Owed, seq) })
}

func (c *call) decide(decision *events.Decision) (*events.Receipt, error) {
	if err := decision.Check(); err != nil {
		return nil, err
	}
	if _, err := c.head(); err != nil {
		return nil, err
	}
	return c.submit(c.ctx, "decide", &sequencer.Write{World: c.world, Decision: decision})
}
