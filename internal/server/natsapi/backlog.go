package natsapi

import (
	"sync"
	"time"
)

const (
	// smallAnswer is the most that is sent whatever the backlog, so that readers never keep a receipt from its shard.
	smallAnswer = 16 << 10
	// measureEvery spares the broker a walk of its connections for each answer while the backlog is full.
	measureEvery = 10 * time.Millisecond
)

// Backlog bounds the answers that an embedded broker holds for clients that have yet to read them. They are in this
// process's memory, and the broker bounds only each connection's. A nil Backlog has room for everything.
type Backlog struct {
	// Limit is in bytes, and Measure returns how many the broker holds now.
	Limit   int64
	Measure func() int64

	mu sync.Mutex
	// estimate is the last measure, and all that was admitted since.
	estimate   int64
	measuredAt time.Time
}

// admits reports whether there is room for an answer, and counts it if so.
func (b *Backlog) admits(bytes int) bool {
	if b == nil || bytes <= smallAnswer {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.estimate >= b.Limit && time.Since(b.measuredAt) >= measureEvery {
		b.estimate = b.Measure()
		b.measuredAt = time.Now()
	}
	if b.estimate >= b.Limit {
		return false
	}
	b.estimate += int64(bytes)
	return true
}
