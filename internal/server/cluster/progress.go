package cluster

import (
	"fmt"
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
	// applied is the last message that the cursor has passed, and moved is when that last changed.
	applied uint64
	moved   time.Time
	// firstDeferred is the first message of which a write is deferred, or 0.
	firstDeferred uint64
	// durable is the message up to which the store has every write, by the cursor on disk.
	durable uint64
	// isStored is set while the cursor on disk is the one in memory.
	isStored bool
	// inForce is the cursor's version of the rules, or 0 until that has been loaded.
	inForce byte
	// hold is the token of the last hold that the follower has stopped at, and held its cursor there.
	hold string
	held *stored.Cursor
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
		p.hold = ""
		p.held = nil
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

func (p *progress) setHold(token string, at *stored.Cursor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hold = token
	p.held = at
}

func (p *progress) isServing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state == events.FollowerState_serving
}

// position returns the last message that the cursor has passed.
func (p *progress) position() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.applied
}

// extent tells an operator how much of the stream the store has.
func (p *progress) extent() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := fmt.Sprint("this node has applied through message ", p.applied)
	if p.firstDeferred != 0 {
		text += fmt.Sprintf(", but for slow writes from message %d on", p.firstDeferred)
	}
	return text
}

func (p *progress) settledLocked() uint64 { return settledOf(p.applied, p.firstDeferred) }

// forgetUnsettledMarks must come before a cursor is loaded. A commit that failed may have stored writes which they lack.
func (p *progress) forgetUnsettledMarks() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.agreement != nil {
		p.agreement.forgetAfter(p.settledLocked())
	}
}

// isDurable reports whether the cursor on disk is up with the one in memory.
func (p *progress) isDurable() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.isStored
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
func (p *progress) advance(m move) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.agreement == nil {
		p.agreement = new(agreement)
	}
	p.agreement.amend(m.late, p.applied)
	for _, taken := range m.marks {
		p.agreement.record(taken)
	}
	if m.to.Seq != p.applied {
		p.applied = m.to.Seq
		p.moved = time.Now()
	}
	p.inForce = m.to.semantics
	p.firstDeferred = m.to.firstDeferred()
	p.isStored = m.durable
	if m.durable {
		p.durable = m.to.settled()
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
		Partition:     uint32(partition),
		Follower:      follower,
		Durable:       p.durable,
		Semantics:     semantics,
		Hold:          p.hold,
		Held:          p.held,
		FirstDeferred: p.firstDeferred,
	}
	if p.agreement == nil {
		return report
	}
	if own, known := p.agreement.markAt(p.settledLocked()); known {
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
	p.agreement.compare(peers, p.settledLocked())
	_, differing := p.agreement.verdicts()
	if 2*len(differing) <= len(peers) {
		return nil
	}
	return differing
}
