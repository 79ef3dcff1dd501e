package shard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// sendBatches has a goroutine of its own. It sends a batch as soon as the
// one before is answered, so batches grow with the load and no event waits on a timer.
func (c *Client) sendBatches() {
	for b := c.nextBatch(); b != nil; b = c.nextBatch() {
		c.deliver(b, b.calls)
		c.mu.Lock()
		c.queue = slices.Delete(c.queue, 0, 1)
		c.buffered -= len(b.body)
		c.spare, b.body = b.body[:0], nil
		c.mu.Unlock()
		close(b.done)
	}
}

// nextBatch seals the oldest batch, and returns nil once the client is closed and has none.
func (c *Client) nextBatch() *batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.queue) == 0 {
		if c.life.Err() != nil {
			return nil
		}
		c.mu.Unlock()
		select {
		case <-c.wake:
		case <-c.life.Done():
		}
		c.mu.Lock()
	}
	c.queue[0].sealed = true
	return c.queue[0]
}

// deliver gives each of some successive calls its outcome. If the service
// refuses them for one event, the calls before and after that one go on without it.
func (c *Client) deliver(b *batch, calls []call) {
	if len(calls) == 0 {
		return
	}
	first, last := calls[0], calls[len(calls)-1]
	result := &outcome{first: first.events.from}
	result.receipt, result.err = c.request(b, len(calls), b.body[first.bytes.from:last.bytes.to])
	if index, ok := faultyIndex(result.err); ok {
		if i := slices.IndexFunc(calls, func(c call) bool { return result.first+index < c.events.to }); i >= 0 {
			c.deliver(b, calls[:i])
			c.conclude(calls[i:i+1], result)
			c.deliver(b, calls[i+1:])
			return
		}
	}
	c.conclude(calls, result)
	for _, level := range levelsWithoutAuthority(b, calls) {
		c.report(fmt.Errorf("events were left out: %w", &PutOutError{Level: level}))
	}
}

func (c *Client) conclude(calls []call, result *outcome) {
	c.journal.finish(len(calls), c.session, c.design)
	var unawaited uint32
	for i := range calls {
		calls[i].outcome = result
		if !calls[i].awaited {
			unawaited += calls[i].events.to - calls[i].events.from
		}
	}
	if result.err != nil && unawaited > 0 {
		c.report(fmt.Errorf("sending %d events: %w", unawaited, result.err))
	}
}

// report tells of a failure that no caller waits for.
func (c *Client) report(err error) {
	if c.options.OnError != nil {
		c.options.OnError(err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unheard = cmp.Or(c.unheard, err)
}

// request sends some of a batch's events until the service gives a final answer.
func (c *Client) request(b *batch, calls int, body []byte) (_ *events.Receipt, err error) {
	ctx, end := c.publishing(b)
	defer func() {
		c.journal.haltUnlessFinal(err)
		end(err)
	}()
	c.mu.Lock()
	epoch := c.epochs.current(b.epoch)
	c.mu.Unlock()
	for {
		head := cmp.Or(b.sent, c.head(b, epoch))
		b.sent = nil
		if err := c.journal.begin(calls, head); err != nil {
			return nil, err
		}
		receipt := new(events.Receipt)
		err := c.service.Call(ctx, c.options.World, b.verb, encodedBatch{head, body}, receipt)
		if err == nil {
			c.learn(b, head.GetEpoch(), receipt)
			return receipt, nil
		}
		if !b.presence || !client.HasCode(err, events.StaleEpoch) {
			return nil, err
		}
		if epoch, err = c.presentEpoch(c.life); err != nil {
			return nil, err
		}
	}
}

// head returns all of a request but its events.
func (c *Client) head(b *batch, epoch uint64) *events.Batch {
	head := &events.Batch{Id: client.NewID(), Shard: c.options.Shard, Session: c.session, Settle: c.options.Settle && b.clock}
	head.Atomic = b.atomic
	if epoch != 0 {
		head.Epoch = &epoch
	}
	if !b.anyBuild {
		head.Design = c.design
	}
	return head
}

// learn takes from a receipt what later batches must carry.
func (c *Client) learn(b *batch, sentEpoch uint64, receipt *events.Receipt) {
	for _, issue := range receipt.Issues {
		slices.Sort(issue.Indexes)
	}
	if receipt.Session != 0 {
		c.session = new(receipt.Session)
		c.setRun(run{session: c.session, lease: time.Duration(*cmp.Or(b.lease, new(0.0)) * float64(time.Second))})
	}
	if c.design != "" {
		c.design = cmp.Or(receipt.Design, c.design)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The batch passed the fence, so only its own events can have begun another epoch.
	if receipt.Epoch > sentEpoch {
		c.epochs.follow(sentEpoch, receipt.Epoch)
		c.journal.follow(sentEpoch, receipt.Epoch)
	}
	if b.enters {
		c.epochs.reach(receipt.Epoch)
	}
}
