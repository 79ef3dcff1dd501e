package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// inFlight lets one proposal fill while another is being replicated.
	inFlight = 2
	// ackTimeout is short, since a proposal that a dying leader took is never answered.
	ackTimeout = time.Second
	// applyTimeout is how long a write may wait for this node's log to reach it.
	applyTimeout = 30 * time.Second
	// entryOverhead is the most that an entry's tag and length add to a proposal.
	entryOverhead = 4
)

var errNoQuorum = events.Errorf(events.Unavailable,
	"the partition's stream has no quorum, or is choosing a leader; send the request again")

// proposer puts a partition's writes into its stream, and hands each its result once the follower has committed it.
//
// Each caller waits on a ticket, which goes through three steps:
//
//  1. await puts it in the queue.
//  2. send moves it, with all the others that fit, into a numbered proposal, and publishes that.
//  3. The follower meets the proposal in the stream, and claims and answers its tickets: see waiters.go. Or the
//     proposal is failed, because publishing went wrong, the follower stalled, or it took too long to get there.
//
// A ticket gets at most one result, because whoever gives that must first claim its proposal. A failure means only that
// the outcome is unknown, for the proposal may still be applied. The proposer never publishes it again: the writes'
// senders retry, and their batch ids make that safe.
type proposer struct {
	config proposerConfig
	// id tells this proposer's messages from those of other nodes, and of this node before a restart. It is never 0.
	id uint64
	// wake gets a token when the queue has tickets.
	wake chan struct{}
	// clock is set once the partition is open, which is before any write.
	clock atomic.Pointer[clock.Clock]

	mu struct {
		sync.Mutex
		// queue has the tickets that are in no proposal yet.
		queue []*ticket
		// sent has the tickets of each unclaimed proposal, by its number.
		sent       map[uint64][]*ticket
		lastNumber uint64
	}
}

// proposerConfig is all that a proposer knows of its follower.
type proposerConfig struct {
	js      jetstream.JetStream
	subject string
	// applied returns the last message that the follower has applied.
	applied func() uint64
	// wentBack is called if the stream gives a new message a number that had been applied.
	wentBack func(seq uint64)
	// acks counts the acknowledgements.
	acks *atomic.Uint64
	// closed ends all waiting.
	closed <-chan struct{}
}

// ticket is an entry on its way through the stream. One without an entry is a barrier.
type ticket struct {
	entry []byte
	// scope is a barrier's.
	scope scope
	// renewal, if set, travels with a barrier.
	renewal *stored.Renewal
	done    chan result
}

type result struct {
	receipt *events.Receipt
	err     error
}

func newProposer(config proposerConfig) *proposer {
	p := &proposer{config: config, id: mathrand.Uint64() | 1, wake: make(chan struct{}, 1)}
	p.mu.sent = map[uint64][]*ticket{}
	return p
}

// barrier returns once this node's log has all in a scope that had a receipt when it was called, from whichever node.
func (p *proposer) barrier(of scope) error {
	_, err := p.await(&ticket{scope: of})
	return err
}

// submit returns once a write is in the stream, and on this node's disk.
func (p *proposer) submit(w *sequencer.Write) (*events.Receipt, error) {
	return p.propose(&stored.Proposed{
		World:    w.World,
		Batch:    w.Batch,
		Id:       w.ID[:],
		Digest:   w.Digest,
		Rollback: w.Rollback.Encode(),
		Decision: w.Decision,
		Upkeep:   w.Upkeep,
		RealTime: w.ServiceTime,
		User:     w.User,
		Action:   w.Action,
	})
}

// stage is submit for a blob.
func (p *proposer) stage(blob store.Blob) error {
	_, err := p.propose(&stored.Proposed{BlobKind: uint32(blob.Kind), Blob: blob.Data})
	return err
}

// mark is submit for changes of blobs' marks.
func (p *proposer) mark(marking *stored.Marking) error {
	_, err := p.propose(&stored.Proposed{Marking: marking})
	return err
}

// note is submit for an action that changes no world.
func (p *proposer) note(action *events.Action) error {
	_, err := p.propose(&stored.Proposed{Action: action})
	return err
}

// propose sends an entry. One that is larger than a message is staged as pages, and an entry that names those follows.
func (p *proposer) propose(proposed *stored.Proposed) (*events.Receipt, error) {
	entry, err := proposed.MarshalVT()
	if err != nil {
		return nil, err
	}
	if len(entry) <= proposalBytes {
		return p.await(&ticket{entry: entry})
	}
	pieces := new(stored.Pieces)
	for piece := range slices.Chunk(entry, pieceBytes) {
		salt := []byte(rand.Text()[:saltBytes])
		page := slices.Concat(salt, piece)
		if err := p.stage(store.Blob{Kind: store.PageBlob, Data: page}); err != nil {
			return nil, err
		}
		pieces.Hashes = append(pieces.Hashes, design.HashOf(page).Bytes())
	}
	return p.propose(&stored.Proposed{Joined: pieces})
}

// await queues a ticket, and waits for its result.
func (p *proposer) await(t *ticket) (*events.Receipt, error) {
	t.done = make(chan result, 1)
	p.mu.Lock()
	p.mu.queue = append(p.mu.queue, t)
	p.mu.Unlock()
	p.wakeSender()

	select {
	case r := <-t.done:
		return r.receipt, r.err
	case <-p.config.closed:
		return nil, events.Errorf(events.Unavailable,
			"this node has stopped following the partition; send the request again")
	}
}

func (p *proposer) wakeSender() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// send publishes one proposal after another, until ctx ends.
func (p *proposer) send(ctx context.Context) {
	for {
		proposal := p.nextProposal()
		if proposal == nil {
			select {
			case <-p.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		if err := p.publish(ctx, proposal); err != nil {
			p.fail(proposal.Number, publishFailure(err))
		}
	}
}

// nextProposal takes as many of the queued tickets as fit a message, and at least one. It returns nil if there is none.
func (p *proposer) nextProposal() *stored.Proposal {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.mu.queue) == 0 {
		return nil
	}
	p.mu.lastNumber++
	proposal := &stored.Proposal{Proposer: p.id, Number: p.mu.lastNumber}

	var taken, size int
	for _, t := range p.mu.queue {
		if taken > 0 && size+len(t.entry)+t.renewal.SizeVT() > proposalBytes {
			break
		}
		taken++
		if t.renewal != nil {
			proposal.Renewals = append(proposal.Renewals, t.renewal)
			size += t.renewal.SizeVT() + entryOverhead
		}
		if t.entry != nil {
			proposal.Entries = append(proposal.Entries, t.entry)
			size += len(t.entry) + entryOverhead
		}
	}
	// Every follower decides the writes by this time, and none by its own clock. A barrier doesn't ask for the time,
	// since the clock reckons from the log as it is when first asked, and that may still be catching up.
	if len(proposal.Entries) > 0 {
		proposal.Time = p.clock.Load().Now().UnixMicro()
	}
	p.mu.sent[proposal.Number] = slices.Clone(p.mu.queue[:taken])
	p.mu.queue = slices.Delete(p.mu.queue, 0, taken)
	if len(p.mu.queue) > 0 {
		p.wakeSender()
	}
	return proposal
}

// publish returns once a quorum of the stream's replicas has a proposal.
func (p *proposer) publish(ctx context.Context, proposal *stored.Proposal) error {
	data, err := encodeProposal(proposal)
	if err != nil {
		return err
	}
	// This is read first, since the follower may apply the message before its acknowledgement arrives.
	appliedBefore := p.config.applied()
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	ack, err := p.config.js.Publish(ctx, p.config.subject, data, jetstream.WithRetryAttempts(0))
	if err != nil {
		return err
	}
	p.config.acks.Add(1)
	if ack.Sequence <= appliedBefore {
		p.config.wentBack(ack.Sequence)
	}
	return nil
}

// publishFailure returns what a sender is told when its write could not be published.
func publishFailure(err error) error {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return events.Errorf(events.Unavailable,
			"the partition's stream refuses writes (%s); send the request again", refusal.Description)
	}
	return errNoQuorum
}

// claim returns a proposal's tickets to the first caller, who must answer them, and none to any later one.
func (p *proposer) claim(number uint64) []*ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	tickets := p.mu.sent[number]
	delete(p.mu.sent, number)
	return tickets
}

func (p *proposer) fail(number uint64, err error) {
	for _, t := range p.claim(number) {
		t.done <- result{err: err}
	}
}

// failThrough gives up on the proposals up to a number, whose results the follower will not give.
func (p *proposer) failThrough(last uint64, why string) {
	p.mu.Lock()
	numbers := slices.Collect(maps.Keys(p.mu.sent))
	p.mu.Unlock()
	for _, number := range numbers {
		if number <= last {
			p.fail(number, events.Errorf(events.Unavailable, "%s; send the request again", why))
		}
	}
}

// expire fails the proposals that have waited too long, until ctx ends. Each round fails those that were already sent
// at the round before, so a proposal gets between one and two applyTimeouts, and needs no timer of its own.
func (p *proposer) expire(ctx context.Context) {
	why := fmt.Sprintf("this node is over %v behind the partition's stream", applyTimeout)
	var overdue uint64
	for clock.Pause(ctx, applyTimeout) {
		p.failThrough(overdue, why)
		p.mu.Lock()
		overdue = p.mu.lastNumber
		p.mu.Unlock()
	}
}
