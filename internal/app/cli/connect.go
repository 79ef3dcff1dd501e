package cli

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/wire/codec"
)

// firstPatience is how long a service that has not answered yet is waited for.
const firstPatience = 2 * time.Second

// connect returns a client that soon gives up, as a person at a prompt would.
func (a *app) connect() (*client.Client, error) {
	conn, err := a.login.Connect(a.url, nats.Name(ownShard), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		return nil, broker.IfUnreachable(err, "start ingest, or give its address with --nats")
	}
	a.conn = conn
	return &client.Client{Conn: conn, Patience: min(firstPatience, max(a.patience, time.Nanosecond))}, nil
}

// connectForLong makes sure that a service is there, and returns a client that
// then waits through its restarts. world may be bus.NoWorld.
func (a *app) connectForLong(ctx context.Context, world string) (*client.Client, error) {
	c, err := a.connect()
	if err != nil {
		return nil, err
	}
	if world == bus.NoWorld {
		err = c.Call(ctx, world, "worlds", new(events.WorldsRequest), new(events.WorldList))
	} else {
		_, err = head(ctx, c, world)
	}
	if err != nil && !client.HasCode(err, events.NotFound) {
		return nil, err
	}
	c.Patience = max(a.patience, time.Nanosecond) // To a client, none at all would mean for ever.
	return c, nil
}

// callOnce connects for one request.
func (a *app) callOnce(ctx context.Context, world, verb string, request, reply codec.Message) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	return c.Call(ctx, world, verb, request, reply)
}

func (a *app) disconnect() {
	if a.conn != nil {
		a.conn.Close()
	}
}

// head tells a world's present seq, epoch and manifest.
func head(ctx context.Context, c *client.Client, world string) (*events.History, error) {
	return c.Read(ctx, world, &events.ReadRequest{Limit: 1})
}

// ownShard is the name that the commands write under.
const ownShard = "coppice-cli"

// writer sends batches to one world.
type writer struct {
	client       *client.Client
	world, shard string
	// epoch is nil when writing as a shard of the user's, which is fenced as that shard would be.
	epoch *uint64
	// atomic has each batch stored whole or not at all.
	atomic bool
	// run, unless it is zero, is what the batches' ids are made from.
	run ulid.ULID
	// sent counts the batches, and fresh those that the world stored and didn't have before.
	sent, fresh int
}

// newWriter writes as shard, or if that is empty as the command itself. The
// command states the world's present epoch: left out, it would be that of some
// earlier run under the same name, and the batch might be refused as stale.
func newWriter(ctx context.Context, c *client.Client, world, shard string) (*writer, error) {
	if shard != "" {
		return &writer{client: c, world: world, shard: shard}, nil
	}
	now, err := head(ctx, c, world)
	if err != nil && !client.HasCode(err, events.NotFound) {
		return nil, err
	}
	return &writer{client: c, world: world, shard: ownShard, epoch: new(max(now.GetEpoch(), 1))}, nil
}

// write settles the batch if it ends in a clock event.
func (w *writer) write(ctx context.Context, list ...*events.Event) (*events.Receipt, error) {
	batch := &events.Batch{Shard: w.shard, Epoch: w.epoch, Events: list, Settle: list[len(list)-1].IsClockEvent()}
	batch.Atomic = w.atomic
	if !w.run.IsZero() {
		batch.Id = idWithin(w.run, w.sent)
	}
	w.sent++
	receipt, err := w.client.Write(ctx, w.world, batch)
	if err != nil {
		return nil, err
	}
	if !receipt.Duplicate || w.run.IsZero() {
		w.fresh++
	}
	// A repeat's receipt may be from an epoch that is over.
	if w.epoch != nil {
		w.epoch = new(max(*w.epoch, receipt.Epoch))
	}
	return receipt, nil
}

// apply writes one event as the command. An issue that left it out is an error,
// and any other a warning.
func (a *app) apply(ctx context.Context, c *client.Client, world string, event *events.Event) (*events.Receipt, error) {
	w, err := newWriter(ctx, c, world, "")
	if err != nil {
		return nil, err
	}
	return a.applyAs(ctx, w, event)
}

func (a *app) applyAs(ctx context.Context, w *writer, event *events.Event) (*events.Receipt, error) {
	receipt, err := w.write(ctx, event)
	if err != nil {
		return nil, err
	}
	for _, issue := range receipt.Issues {
		if issue.Applied != nil && !*issue.Applied && issue.Code != events.Unsettled {
			return nil, errors.New(describeIssue(issue))
		}
		a.warnf("%s: %s", w.world, describeIssue(issue))
	}
	return receipt, nil
}
