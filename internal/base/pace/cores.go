package pace

import (
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// measureEvery is how long a measure stands. One that would reach back over forgetAfter says nothing of now.
	measureEvery = 50 * time.Millisecond
	forgetAfter  = time.Second
	// crowded is the least wait that counts. With a core to spare, a goroutine waits for tens of microseconds.
	crowded = 200 * time.Microsecond
)

// Cores tells whether the process is short of them. Its zero value is ready, and it is safe for concurrent use.
type Cores struct {
	mu         sync.Mutex
	measuredAt time.Time
	total      waits
	wait       time.Duration
}

// waits sums up the times that goroutines were ready to run, and didn't.
type waits struct {
	count   uint64
	seconds float64
}

// Wait returns how long a goroutine has lately had to wait for a core, on average. It is 0 unless they are crowded.
func (c *Cores) Wait() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); now.Sub(c.measuredAt) >= measureEvery {
		c.measure(now, schedulerWaits())
	}
	return c.wait
}

// measure takes in the sum of all waits so far.
func (c *Cores) measure(now time.Time, total waits) {
	count := max(total.count-c.total.count, 1)
	mean := (total.seconds - c.total.seconds) / float64(count)
	c.wait = time.Duration(mean * float64(time.Second))
	if c.wait < crowded || now.Sub(c.measuredAt) > forgetAfter {
		c.wait = 0
	}
	c.measuredAt = now
	c.total = total
}

func schedulerWaits() waits {
	sample := []metrics.Sample{{Name: "/sched/latencies:seconds"}}
	metrics.Read(sample)
	histogram := sample[0].Value.Float64Histogram()
	var total waits
	for i, count := range histogram.Counts {
		least := max(histogram.Buckets[i], 0) // The first bucket has no lower end.
		total.count += count
		total.seconds += float64(count) * least
	}
	return total
}
