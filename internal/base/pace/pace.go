// Package pace has work that can wait give way to the requests that somebody is waiting for.
//
// Go's scheduler has no priorities, and lets a goroutine run for 10 ms. A receipt passes through several goroutines,
// each of which may have to wait that long for a core. So long work is cut into slices of about a millisecond, and
// rests after each while there is traffic. An idle service does it at full speed.
//
// [Cores] is for work that costs less when it is done in larger pieces, and so is put off while there is no core to spare.
package pace

import (
	"sync/atomic"
	"time"
)

const (
	// rest leaves a job about a quarter of a core.
	rest = 3 * time.Millisecond
	// lull is how long after a request another is still expected.
	lull = 100 * time.Millisecond
)

// Traffic knows whether requests are coming in. Its zero value has seen none, and it is safe for concurrent use.
type Traffic struct {
	latest atomic.Pointer[time.Time]
}

// Note records that a request has come.
func (t *Traffic) Note() { t.latest.Store(new(time.Now())) }

// GiveWay is for the end of each slice of background work. The caller must hold no lock that a request needs.
func (t *Traffic) GiveWay() {
	if latest := t.latest.Load(); latest != nil && time.Since(*latest) < lull {
		time.Sleep(rest)
	}
}
