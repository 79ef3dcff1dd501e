// Package leases tells when a shard has been silent for longer than its lease (H1 to H4).
//
// Which leases run is part of a world's state. When a shard was last heard is not: it is kept only here, in memory,
// so a renewal takes no seq and no write.
//
// A shard can be blamed for silence only while the service could have heard it. So leases count on a clock of their
// own, the uptime, which moves only as the caller proves that the service is reachable. A short hiccup stops that
// clock. An outage, like a start, also gives every lease its whole time again, and some more to reconnect in.
//
// The package does no I/O and reads no clock.
package leases

import (
	"sync"
	"time"
)

const (
	// Tick is how often [Table.Advance] is to be called.
	Tick = 200 * time.Millisecond
	// longestStep is the most that one call counts for.
	longestStep = 2 * Tick
	// outageAfter is the gap between two calls that counts as an outage, as when the process was suspended.
	outageAfter = 2 * time.Second
	// reconnectGrace is what shards get, beside their leases, to find the service again.
	reconnectGrace = 2 * time.Second
	// slack covers the part of a step that had passed before a shard was heard, and a renewal that wasn't passed on.
	slack = longestStep + Tick
)

// Lease is one that is running.
type Lease struct {
	Shard string
	// Session is the seq of the shard's start, and Began that at which the lease began.
	Session, Began uint64
	Length         time.Duration
	// MayHaveRestarted is set if a restore may have lost a later start, whose session then renews the lease too.
	MayHaveRestarted bool
}

// timer is a lease, with the uptime from which it counts.
type timer struct {
	Lease
	since time.Duration
	// held counts the shard's batches that the service has yet to answer.
	held int
}

func (t *timer) isOf(session *uint64) bool {
	return session == nil || *session == t.Session || t.MayHaveRestarted && *session > t.Session
}

// watched is a world's leases, as of a seq in an epoch.
type watched struct {
	epoch, seq uint64
	timers     map[string]*timer
}

// Table holds the leases of one store's worlds. It is safe for concurrent use, and the zero Table is ready.
type Table struct {
	mu     sync.Mutex
	worlds map[string]watched
	heard  recent

	uptime time.Duration
	// provedAt is the stopwatch's reading at the last proof. It counts only while up is set.
	provedAt time.Duration
	up       bool
	// resumed is the uptime before which no silence counts.
	resumed time.Duration
}

// Advance notes that the service was reachable at a reading of a stopwatch.
func (t *Table) Advance(now time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	step := now - t.provedAt
	if t.up && step < outageAfter {
		t.uptime += min(step, longestStep)
	} else {
		t.resumed = t.uptime + reconnectGrace
	}
	t.provedAt = now
	t.up = true
}

// Interrupt notes that the service is, or has been, out of reach.
func (t *Table) Interrupt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.up = false
}

// Hear renews a shard's lease, unless the request names another session than the lease's.
func (t *Table) Hear(world, shard string, session *uint64, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	running := t.worlds[world].timers[shard]
	if running != nil {
		if !running.isOf(session) {
			return
		}
		running.since = t.uptime
	}
	t.heard.note(name{world, shard}, at)
}

// Hold keeps a shard's lease from running out until release is called. A shard that waits for a receipt is not silent.
func (t *Table) Hold(world, shard string, session *uint64) (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	running := t.worlds[world].timers[shard]
	if running == nil || !running.isOf(session) {
		return func() {}
	}
	running.held++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		running.held--
		running.since = t.uptime
	}
}

// Excuse renews all of a world's leases. It is for a request that was turned away before its sender was known.
func (t *Table) Excuse(world string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, running := range t.worlds[world].timers {
		running.since = t.uptime
	}
}

// LastHeard returns when a shard was last heard, or the zero time.
func (t *Table) LastHeard(world, shard string) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.heard.at(name{world, shard})
}

// Length returns that of a shard's lease, or 0 if none is watched.
func (t *Table) Length(world, shard string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if running := t.worlds[world].timers[shard]; running != nil {
		return running.Length
	}
	return 0
}

// Knows reports whether a world's leases are known as of a seq, and of an epoch that is no earlier than one.
func (t *Table) Knows(world string, epoch, seq uint64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.worlds[world].epoch >= epoch && t.worlds[world].seq >= seq
}

// Watch replaces a world's leases by those as of a later moment. Those that are new count from now.
// A restore takes the seq back, but raises the epoch.
func (t *Table) Watch(world string, epoch, seq uint64, list []Lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.worlds[world]; epoch < known.epoch || epoch == known.epoch && seq < known.seq {
		return
	}
	timers := make(map[string]*timer, len(list))
	for _, lease := range list {
		running := t.worlds[world].timers[lease.Shard]
		if running == nil || running.Lease != lease {
			running = &timer{Lease: lease, since: t.uptime}
		}
		timers[lease.Shard] = running
	}
	if t.worlds == nil {
		t.worlds = map[string]watched{}
	}
	t.worlds[world] = watched{epoch: epoch, seq: seq, timers: timers}
}

// KeepOnly forgets the leases of all other worlds.
func (t *Table) KeepOnly(keep func(world string) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for world := range t.worlds {
		if !keep(world) {
			delete(t.worlds, world)
		}
	}
}

// Expired lists a world's leases that have run out, in no order.
func (t *Table) Expired(world string) []Lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	var list []Lease
	for _, running := range t.worlds[world].timers {
		silence := t.uptime - max(running.since, t.resumed)
		if t.up && running.held == 0 && silence >= running.Length+slack {
			list = append(list, running.Lease)
		}
	}
	return list
}
