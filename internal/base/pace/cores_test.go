package pace

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestOnlyRecentAndLongWaitsCount(t *testing.T) {
	var cores Cores
	var total waits
	now := time.Now()
	for _, c := range []struct {
		name  string
		after time.Duration
		more  waits
		want  time.Duration
	}{
		{"since the start", 0, waits{count: 8, seconds: 8}, 0},
		{"crowded", measureEvery, waits{count: 256, seconds: 1}, time.Second / 256},
		{"with a core to spare", measureEvery, waits{count: 100_000, seconds: 1}, 0},
		{"with no goroutine run", measureEvery, waits{}, 0},
		{"crowded long ago", 2 * forgetAfter, waits{count: 256, seconds: 1}, 0},
	} {
		now = now.Add(c.after)
		total.count += c.more.count
		total.seconds += c.more.seconds
		cores.measure(now, total)
		if cores.wait != c.want {
			t.Errorf("%s: the wait is %v, want %v", c.name, cores.wait, c.want)
		}
	}
}

func TestTheSchedulerTellsOfWaits(t *testing.T) {
	before := schedulerWaits()
	var yielding sync.WaitGroup
	for range 1000 {
		yielding.Go(runtime.Gosched)
	}
	yielding.Wait()
	after := schedulerWaits()
	if after.count <= before.count || !(after.seconds > before.seconds) {
		t.Errorf("the waits went from %v to %v", before, after)
	}
}
