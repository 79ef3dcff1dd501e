package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// ErrClosed is the error of any use of a closed Client, and of events that
// [Client.Close] gave up on.
var ErrClosed = errors.New("the shard's client is closed")

const defaultBufferBytes = 4 << 20

// Options say where a Client writes, and as whom. World and Shard are required.
type Options struct {
	World string
	// Shard names this game server. Two clients of a world must not share a name.
	Shard string

	// URL lists NATS servers, separated by commas; [bus.DefaultURL] if empty.
	URL string
	// Conn is used in place of URL, to give credentials or to share a connection
	// among worlds. Make it with [bus.Connect]. It stays the caller's to close.
	Conn *nats.Conn

	// Design pins the manifest that this build was made for: while the world has
	// another, writes and loads fail with DesignMismatch. The pin follows the
	// client's own [Client.Bind] and [Client.PushDesign].
	Design string
	// Settle holds a clock event's receipt until the regrowth and resets that it
	// causes are in the log, for at most two seconds. Later events wait behind it.
	Settle bool
	// FollowMoves says that the game acts on actor_moved. Without it, an actor's
	// move into or out of a watched level ends the watch with [ErrReload].
	FollowMoves bool
	// BufferBytes bounds the encoded events that have no receipt yet; 4 MiB if 0.
	BufferBytes int
	// OnError hears of events given to [Client.Send] that were refused, or left
	// out because the shard was put out of their level. Nothing is sent while it
	// runs, so it must not wait on the client. If it is nil, the next
	// [Client.Flush] or [Client.Close] returns the first such error.
	OnError func(error)
	// Outbox, if set, names a folder of this shard's own in which buffered events are kept until they are answered.
	// [Open] sends what an earlier client left there, each event once. Refusals of those go to OnError.
	Outbox string
}

// Client is one shard's connection to one world. It is safe for concurrent use.
type Client struct {
	options Options
	service client.Client

	// life ends with ErrClosed, and with it every request.
	life context.Context
	end  context.CancelCauseFunc
	wake chan struct{}
	// restarted gets a token when run changes.
	restarted chan struct{}
	running   sync.WaitGroup
	// journal is nil without an outbox.
	journal *journal

	// Only the sending goroutine uses these.
	session *uint64
	design  string

	mu       sync.Mutex
	queue    []*batch // oldest first; only the first can be in flight
	buffered int      // bytes in queue
	spare    []byte   // a finished batch's body, for the next
	epochs   epochs
	entered  map[string]uint64 // the seq at which each loaded level was entered, until it is left
	unheard  error             // for the next Flush
	closed   bool
	run      run
}

// Open connects to the service, and fails at once if no NATS server answers.
// The world need not exist yet. ctx bounds only the opening.
func Open(ctx context.Context, options Options) (*Client, error) {
	if err := cmp.Or(events.CheckWorld(options.World), events.CheckName("shard", options.Shard)); err != nil {
		return nil, err
	}
	options.BufferBytes = cmp.Or(options.BufferBytes, defaultBufferBytes)
	conn := options.Conn
	if conn == nil {
		var err error
		if conn, err = bus.Connect(cmp.Or(options.URL, bus.DefaultURL), nats.Name("coppice shard "+options.Shard)); err != nil {
			return nil, err
		}
	}
	c := &Client{
		options:   options,
		service:   client.Client{Conn: conn},
		wake:      make(chan struct{}, 1),
		restarted: make(chan struct{}, 1),
		design:    options.Design,
		entered:   map[string]uint64{},
	}
	epoch, err := c.presentEpoch(ctx)
	if err != nil {
		c.disconnect()
		return nil, err
	}
	c.epochs = epochs{latest: epoch, loaded: map[string]uint64{}, successor: map[uint64]uint64{}}
	c.life, c.end = context.WithCancelCause(context.Background()) // A trace that ctx is in must not take in every later batch.
	c.running.Go(c.sendBatches)
	c.running.Go(c.keepLease)
	if err := c.openOutbox(ctx); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

// Start begins a new run of the shard, and belongs before its first load. An
// earlier run under the same name is put out of its levels, without that counting
// as the end of a visit. If that run called Start too, all that it writes from
// now on fails with StaleSession. run may be nil.
//
// With a Lease in run, the client renews that until it is closed. If its process dies, or is cut off for so many
// seconds, the service evicts the shard.
func (c *Client) Start(ctx context.Context, run *events.ShardStarted) error {
	_, err := c.Write(ctx, &events.Event{Body: &events.Event_ShardStarted{ShardStarted: cmp.Or(run, new(events.ShardStarted))}})
	return err
}

// Flush waits until every event buffered before the call is stored or refused.
// Without [Options.OnError], it returns the first refusal of events given to
// [Client.Send] since the last Flush.
func (c *Client) Flush(ctx context.Context) error {
	c.mu.Lock()
	last := c.lastBatch()
	c.mu.Unlock()
	if last != nil {
		if err := last.wait(ctx); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.unheard
	c.unheard = nil
	return err
}

// Close flushes, ends every watch and disconnects. It leaves no level: send
// level_left first. If ctx ends before the flush does, the remaining events
// fail with [ErrClosed]; those that were in flight may have been stored. An
// outbox keeps them all for the next [Open].
func (c *Client) Close(ctx context.Context) error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()

	err := c.Flush(ctx)

	c.mu.Lock()
	abandoned := 0
	for _, b := range c.queue {
		abandoned += b.events
	}
	c.mu.Unlock()
	if failure := c.stop(); failure != nil {
		err = errors.Join(err, failure)
	}
	if abandoned > 0 {
		return fmt.Errorf("%d events have no receipt: %w", abandoned, err)
	}
	return err
}

// stop ends the client's goroutines, and lets go of what they used.
func (c *Client) stop() error {
	c.end(ErrClosed)
	c.running.Wait()
	c.disconnect()
	return c.journal.close()
}

func (c *Client) disconnect() {
	if c.options.Conn == nil {
		c.service.Conn.Close()
	}
}

// whileOpen returns a context that also ends when the client is closed.
func (c *Client) whileOpen(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.life.Err() != nil {
		cancel(ErrClosed)
	}
	stop := context.AfterFunc(c.life, func() { cancel(ErrClosed) })
	return ctx, func() { stop(); cancel(nil) }
}
