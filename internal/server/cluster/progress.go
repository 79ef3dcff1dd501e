package cluster

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// progress is what a follower shows of itself to other goroutines and, in its reports, to other nodes.
// It is safe for concurrent use.
type progress struct {
	// mu guards all the fields.
	mu    sync.Mutex
	state events.FollowerState_Value
	// trouble says why the follower has stalled or halted.
	trouble string
	// waiting says what else keeps it from serving.
	waiting string
	// applied is the last message that the follower has finished, and moved is when that last changed.
	applied uint64
	moved   time.Time
	// durable is the last message that the cursor on disk has passed. Only barriers lie between it and applied.
	durable uint64
	// inForce is the cursor's version of the rules, or 0 until that has been loaded.
	inForce byte
	// hold is the token of the last hold that the follower has stopped at, with heldEntries of that message applied.
	hold        string
	heldEntries uint32
	// agreement is nil until the cursor has been loaded.
	agreement *agreement
}

// setState reports whether anything changed. A halt is final.
func (p *progress) setState(state events.FollowerState_Value, trouble string) (changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == events.FollowerState_halted {
		return false
	}
	changed = p.state != state || p.trouble != trouble
	p.state = state
	p.trouble = trouble
	if state == events.FollowerState_serving {
		p.waiting = ""
	}
	return changed
}

// setWait says why a follower doesn't serve yet, and reports whether that is news.
func (p *progress) setWait(why string) (changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	changed = p.waiting != why
	p.waiting = why
	return changed
}

func (p *progress) setHold(token string, entries uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hold = token
	p.heldEntries = entries
}

func (p *progress) isServing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state == events.FollowerState_serving
}

// position returns the last message that has been applied.
func (p *progress) position() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.applied
}

// isDurable reports whether the cursor on disk is up with the one in memory.
func (p *progress) isDurable() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.durable == p.applied
}

// isQuiet reports whether no message has come for a while.
func (p *progress) isQuiet() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.moved) > lookEvery
}

func (p *progress) semanticsInForce() byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inForce
}

// advance notes where the cursor now is. See follower.moveTo.
func (p *progress) advance(to *cursor, marks []mark, durable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inForce = to.semantics
	seq := to.Seq
	if seq != p.applied {
		p.applied = seq
		p.moved = time.Now()
	}
	if durable {
		p.durable = seq
	}
	if p.agreement == nil {
		p.agreement = new(agreement)
	}
	for _, m := range marks {
		p.agreement.record(m)
	}
}

// report returns the follower's part of its node's report.
func (p *progress) report(partition int) *stored.Standing {
	p.mu.Lock()
	defer p.mu.Unlock()
	follower := &events.Follower{State: p.state, Trouble: p.trouble, Applied: p.applied}
	if p.state == events.FollowerState_catching_up && p.waiting != "" {
		follower.Trouble = strings.TrimPrefix(p.trouble+"; "+p.waiting, "; ")
	}
	report := &stored.Standing{
		Partition:   uint32(partition),
		Follower:    follower,
		Durable:     p.durable,
		Semantics:   semantics,
		Hold:        p.hold,
		HeldEntries: p.heldEntries,
	}
	if p.agreement == nil {
		return report
	}
	if own, known := p.agreement.markAt(p.applied); known {
		report.Digest = slices.Clone(own.digest[:])
	}
	follower.Agrees, follower.Differs = p.agreement.verdicts()
	return report
}

// compare takes the other followers' reports, by their nodes' names. If most of them have another log than this
// follower, it returns those, and the follower must halt. Of only two that differ, both halt, since nothing tells which
// is right.
func (p *progress) compare(peers map[string]*stored.Standing) (outvotedBy []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.agreement == nil {
		return nil
	}
	p.agreement.compare(peers, p.applied)
	_, differing := p.agreement.verdicts()
	if 2*len(differing) <= len(peers) {
		return nil
	}
	return differing
}
