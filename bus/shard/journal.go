package shard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/coppice/coppice/bus/shard/internal/outbox"
	"github.com/coppice/coppice/events"
)

// An outbox loses nothing, since a call is in it before Send returns. It doubles nothing, since a request's id is
// synced to it before the request is sent. The next client sends that request again as it was, and the service knows
// the id. All later calls were never sent, and so may take new ids.
//
// What is left over goes out under the old run's session, design and epochs, so it meets the same fences as it would
// have without the crash.

// journal keeps a client's queue in an outbox. A nil journal keeps nothing. But for add, its methods belong to the
// sending goroutine.
type journal struct {
	box *outbox.Outbox
	// successors are those of [epochs] that calls in the outbox may need.
	successors map[uint64]uint64
}

// fences are what the client knew after its last answer. They are the outbox's note.
type fences struct {
	Session    *uint64           `json:"session,omitempty"`
	Design     string            `json:"design,omitempty"`
	Successors map[uint64]uint64 `json:"successors,omitempty"`
}

func (f fences) encode() []byte {
	data, _ := json.Marshal(f) // Numbers and texts can't fail.
	return data
}

// add stores a call as a Batch that has only what is known of it by now.
func (j *journal) add(k kind, epoch uint64, encoded []byte) error {
	if j == nil {
		return nil
	}
	call, err := encodedBatch{&events.Batch{Epoch: &epoch, Atomic: k.atomic}, encoded}.MarshalVT()
	if err != nil {
		return err
	}
	return j.box.Add(call)
}

func (j *journal) begin(calls int, head *events.Batch) error {
	if j == nil {
		return nil
	}
	data, err := head.MarshalVT()
	if err != nil {
		return err
	}
	return j.box.Begin(calls, data)
}

func (j *journal) follow(from, to uint64) {
	if j != nil {
		j.successors[from] = to
	}
}

func (j *journal) finish(calls int, session *uint64, design string) {
	if j == nil {
		return
	}
	left := j.box.Finish(calls, fences{Session: session, Design: design, Successors: j.successors}.encode())
	if left == 0 {
		clear(j.successors)
	}
}

// haltUnlessFinal leaves the outbox as it is for the next client, if a request ends with its outcome unknown.
func (j *journal) haltUnlessFinal(err error) {
	refusal, refused := errors.AsType[*events.Error](err)
	isFinal := err == nil || refused && !refusal.GetRetryable()
	if j != nil && !isFinal {
		j.box.Halt(err)
	}
}

func (j *journal) close() error {
	if j == nil {
		return nil
	}
	return j.box.Close()
}

// openOutbox returns once all that an earlier client left has its answer. Nobody else may use the client until then.
func (c *Client) openOutbox(ctx context.Context) error {
	if c.options.Outbox == "" {
		return nil
	}
	owner := fmt.Sprintf("shard %q of world %s", c.options.Shard, c.options.World)
	box, left, err := outbox.Open(c.options.Outbox, owner)
	if err != nil {
		return err
	}
	c.journal = &journal{box: box, successors: map[uint64]uint64{}}
	if len(left.Calls) > 0 {
		if err := c.sendLeftovers(ctx, left); err != nil {
			return fmt.Errorf("sending what is left in the outbox %s: %w", c.options.Outbox, err)
		}
	}
	c.journal.finish(0, nil, c.design)
	return box.Err()
}

func (c *Client) sendLeftovers(ctx context.Context, left outbox.Contents) error {
	last, err := c.requeue(left)
	if err != nil {
		return err
	}
	if err := last.wait(ctx); err != nil {
		return err
	}
	epoch, err := c.presentEpoch(ctx)
	if err != nil {
		return err
	}
	// The sending goroutine is idle, and the new run owes nothing to the old one.
	c.setRun(run{})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = nil
	c.design = c.options.Design
	c.epochs.latest = epoch
	clear(c.epochs.successor)
	return nil
}

// requeue makes the client's queue that of the earlier client, and returns its last batch.
func (c *Client) requeue(left outbox.Contents) (*batch, error) {
	var known fences
	if err := json.Unmarshal(left.Note, &known); err != nil {
		return nil, err
	}
	var queue []*batch
	buffered := 0
	for i, call := range left.Calls {
		k, t, count, encoded, err := decodeCall(call)
		if err != nil {
			return nil, err
		}
		// The calls that were sent together stay so, and no other joins them.
		wasSent := i < left.Sent
		joins := i > 0 && (wasSent || i != left.Sent && queue[len(queue)-1].takes(k, count, len(encoded)))
		if !joins {
			queue = append(queue, &batch{kind: k, done: make(chan struct{})})
		}
		queue[len(queue)-1].add(t, count, encoded, false)
		buffered += len(encoded)
	}
	if left.Sent > 0 {
		queue[0].sent = new(events.Batch)
		if err := queue[0].sent.UnmarshalVT(left.Head); err != nil {
			return nil, err
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = known.Session
	c.design = known.Design
	maps.Copy(c.epochs.successor, known.Successors)
	maps.Copy(c.journal.successors, known.Successors)
	c.queue = queue
	c.buffered = buffered
	c.wake <- struct{}{} // Nothing was buffered before, so there is room.
	return queue[len(queue)-1], nil
}

// decodeCall undoes [journal.add].
func decodeCall(call []byte) (k kind, t effects, count int, encoded []byte, err error) {
	var stored events.Batch
	if err := stored.UnmarshalVT(call); err != nil {
		return k, t, 0, nil, err
	}
	k, t, err = classify(stored.Events)
	k.epoch = stored.GetEpoch()
	k.atomic = stored.Atomic
	count = len(stored.Events)
	stored.Events = nil
	return k, t, count, call[stored.SizeVT():], err
}
