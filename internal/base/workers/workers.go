// Package workers runs short functions on goroutines that are used again. A new one would have
// to grow its stack, which took a quarter of the time of a request with one event.
package workers

import (
	"sync"
	"sync/atomic"
)

// maxIdle bounds the goroutines that wait for work.
const maxIdle = 1024

// Pool sets no bound on how many functions run at once.
type Pool struct {
	work    chan func()
	idle    atomic.Int32
	running sync.WaitGroup
}

// New returns a pool without goroutines.
func New() *Pool { return &Pool{work: make(chan func())} }

// Go runs f.
func (p *Pool) Go(f func()) {
	select {
	case p.work <- f:
	default:
		p.running.Go(func() { p.serve(f) })
	}
}

func (p *Pool) serve(f func()) {
	for f != nil {
		if f(); p.idle.Add(1) > maxIdle {
			f = nil
		} else {
			f = <-p.work
		}
		p.idle.Add(-1)
	}
}

// Close must follow the last Go, and returns once every function has.
func (p *Pool) Close() {
	close(p.work)
	p.running.Wait()
}
