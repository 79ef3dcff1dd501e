package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coppice/coppice/events"
)

// renewalsPerLease lets two renewals in a row get lost.
const renewalsPerLease = 4

// run is what the client's latest shard_started began. The zero run is that of a client that has sent none.
type run struct {
	session *uint64
	lease   time.Duration
}

func (c *Client) setRun(r run) {
	c.mu.Lock()
	c.run = r
	c.mu.Unlock()
	select {
	case c.restarted <- struct{}{}:
	default:
	}
}

func (c *Client) presentRun() run {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.run
}

// keepLease renews the lease of each run until the client is closed. It doesn't count on the batches for that, since
// one of them may be held up for longer than the lease.
func (c *Client) keepLease() {
	var ticks <-chan time.Time
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.restarted:
			ticks = time.Tick(c.presentRun().lease / renewalsPerLease) // It is nil without a lease.
		case <-ticks:
			c.renew(c.presentRun())
		}
	}
}

// renew gives up when the next renewal is due, which may find a better way to the service.
func (c *Client) renew(r run) {
	ctx, cancel := context.WithTimeout(c.life, r.lease/renewalsPerLease)
	defer cancel()
	request := &events.RenewRequest{Shard: c.options.Shard, Session: r.session}
	err := c.service.Call(ctx, c.options.World, "renew", request, new(events.Renewed))
	// A run that was replaced hears of that from its writes and its watch.
	refusal, refused := errors.AsType[*events.Error](err)
	if refused && !refusal.GetRetryable() && refusal.Code != events.StaleSession {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unheard = cmp.Or(c.unheard, fmt.Errorf("renewing the lease: %w", err))
	}
}
