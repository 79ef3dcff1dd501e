package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// magic begins each of our messages. The byte after it is the version of the semantics: it must rise with any
	// change to what a write is decided as, so that an older follower halts rather than builds another log.
	magic     = "coppice"
	semantics = 1

	// proposalBytes leaves room in a NATS message for the headers that JetStream adds.
	proposalBytes = 900 << 10
	// inFlight lets one proposal fill while another is being replicated.
	inFlight = 2
	// ackTimeout is short, since a proposal that a dying leader took is never answered.
	ackTimeout = time.Second
	// applyTimeout is how long a write may wait for this node's log to reach it.
	applyTimeout = 30 * time.Second
	saltBytes    = 16
)

// ticket is an entry on its way, or a barrier.
type ticket struct {
	entry []byte
	done  chan result
}

type result struct {
	receipt *events.Receipt
	err     error
}

// proposer gathers a partition's writes into messages, and hands each its result once the follower has committed it.
type proposer struct {
	js      jetstream.JetStream
	subject string
	id      uint64
	// applied is the follower's position, and wentBack hears of a message that was put at or before that.
	applied  func() uint64
	wentBack func(seq uint64)

	wake chan struct{}
	// closed ends all waiting.
	closed <-chan struct{}

	mu      sync.Mutex
	queue   []*ticket
	sent    map[uint64][]*ticket
	numbers uint64
}

var errNoQuorum = events.Errorf(events.Unavailable, "the partition's stream has no quorum, or is choosing a leader; send the request again")

// await queues an entry, and waits for its result.
func (p *proposer) await(entry []byte) (*events.Receipt, error) {
	t := &ticket{entry, make(chan result, 1)}
	p.mu.Lock()
	p.queue = append(p.queue, t)
	p.mu.Unlock()
	p.signal()
	select {
	case r := <-t.done:
		return r.receipt, r.err
	case <-p.closed:
		return nil, events.Errorf(events.Unavailable, "this node has stopped following the partition; send the request again")
	}
}

func (p *proposer) signal() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// barrier returns once this node's log has all that had a receipt when it was called, from whichever node.
func (p *proposer) barrier() error {
	_, err := p.await(nil)
	return err
}

// Submit implements service.Order.
func (p *proposer) Submit(w *sequencer.Write) (*events.Receipt, error) {
	return p.propose(&stored.Proposed{
		World: w.World, Batch: w.Batch, Id: w.ID[:], Digest: w.Digest, Rollback: w.Rollback.Encode(), Decision: w.Decision, Upkeep: w.Upkeep,
	})
}

// Stage implements service.Order.
func (p *proposer) Stage(blob store.Blob) error {
	_, err := p.propose(&stored.Proposed{BlobKind: uint32(blob.Kind), Blob: blob.Data})
	return err
}

// propose stages what is larger than a message as pages. Each is salted, so that no two writes share one.
func (p *proposer) propose(proposed *stored.Proposed) (*events.Receipt, error) {
	entry, err := proposed.MarshalVT()
	if err != nil {
		return nil, err
	} else if len(entry) <= proposalBytes {
		return p.await(entry)
	}
	pieces := new(stored.Pieces)
	for piece := range slices.Chunk(entry, proposalBytes-1<<10) {
		page := append([]byte(rand.Text()[:saltBytes]), piece...)
		if err := p.Stage(store.Blob{Kind: store.PageBlob, Data: page}); err != nil {
			return nil, err
		}
		pieces.Hashes = append(pieces.Hashes, design.HashOf(page).Bytes())
	}
	return p.propose(&stored.Proposed{Joined: pieces})
}

// send publishes until ctx ends. It never repeats a message: the writers do, under their ids.
func (p *proposer) send(ctx context.Context) {
	for {
		proposal := p.next()
		if proposal == nil {
			select {
			case <-p.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		data := make([]byte, len(magic)+1+proposal.SizeVT())
		data[copy(data, magic)] = semantics
		_, err := proposal.MarshalToSizedBufferVT(data)
		before, ack := p.applied(), (*jetstream.PubAck)(nil)
		if err == nil {
			attempt, cancel := context.WithTimeout(ctx, ackTimeout)
			ack, err = p.js.Publish(attempt, p.subject, data, jetstream.WithRetryAttempts(0))
			cancel()
		}
		if err != nil {
			p.fail(proposal.Number, explain(err))
		} else if ack.Sequence <= before {
			p.wentBack(ack.Sequence)
		}
	}
}

func explain(err error) error {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return events.Errorf(events.Unavailable, "the partition's stream refuses writes (%s); send the request again", refusal.Description)
	}
	return errNoQuorum
}

// next takes as many of the waiting entries as fit a message, or returns nil.
func (p *proposer) next() *stored.Proposal {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		return nil
	}
	p.numbers++
	proposal, taken := &stored.Proposal{Proposer: p.id, Number: p.numbers, Time: time.Now().UnixMicro()}, 0
	for size := 0; taken < len(p.queue) && (taken == 0 || size+len(p.queue[taken].entry) <= proposalBytes); taken++ {
		if entry := p.queue[taken].entry; entry != nil {
			proposal.Entries, size = append(proposal.Entries, entry), size+len(entry)+4
		}
	}
	if p.sent[p.numbers], p.queue = slices.Clone(p.queue[:taken]), slices.Delete(p.queue, 0, taken); len(p.queue) > 0 {
		p.signal()
	}
	return proposal
}

func (p *proposer) take(number uint64) []*ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	tickets := p.sent[number]
	delete(p.sent, number)
	return tickets
}

func (p *proposer) fail(number uint64, err error) {
	for _, t := range p.take(number) {
		t.done <- result{err: err}
	}
}

// failThrough gives up on the proposals up to a number, whose results the follower will not give.
func (p *proposer) failThrough(last uint64, why string) {
	p.mu.Lock()
	numbers := slices.Collect(maps.Keys(p.sent))
	p.mu.Unlock()
	for _, number := range numbers {
		if number <= last {
			p.fail(number, events.Errorf(events.Unavailable, "%s; send the request again", why))
		}
	}
}

// expire fails the proposals that have waited for applyTimeout, until ctx ends.
func (p *proposer) expire(ctx context.Context) {
	for last := uint64(0); pause(ctx, applyTimeout); {
		p.failThrough(last, fmt.Sprintf("this node is over %v behind the partition's stream", applyTimeout))
		p.mu.Lock()
		last = p.numbers
		p.mu.Unlock()
	}
}

// resolve answers a committed proposal's tickets, if it is this proposer's. It has a write, or nil, for each entry.
func (p *proposer) resolve(proposal *stored.Proposal, writes []*sequencer.Write) {
	if proposal.Proposer != p.id {
		return
	}
	for _, t := range p.take(proposal.Number) {
		var r result
		if t.entry != nil {
			if writes[0] != nil {
				r.receipt, r.err = writes[0].Answer()
			}
			writes = writes[1:]
		}
		t.done <- r
	}
}
