package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// patience is how long the benchmark waits for what must happen by itself.
	patience = 2 * time.Minute

	cpuSeconds = "process_cpu_seconds_total"
)

// metrics returns all that the service serves at /metrics. It fails unless the needed ones are among them.
func (c *coppice) metrics(needed ...string) (map[string]float64, error) {
	response, err := http.Get("http://" + c.http + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	all := map[string]float64{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		name, text, _ := strings.Cut(lines.Text(), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			all[name] = value
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	for _, name := range needed {
		if _, ok := all[name]; !ok {
			return nil, fmt.Errorf("%s has no metric %s", c.ingest, name)
		}
	}
	return all, nil
}

// catchUp waits until the compactor, the lookup index and any feed have dealt with all that is committed.
func (c *coppice) catchUp() error {
	lags := []string{"coppice_compactor_owed", "coppice_index_lag"}
	if c.hasFeed() {
		lags = append(lags, "coppice_feed_lag")
	}
	// Decisions are events too, so the other two lags mean something only after the last.
	if err := c.settle(); err != nil {
		return err
	}
	return c.until("the service has caught up", 10*time.Millisecond, func() (bool, error) {
		now, err := c.metrics(lags...)
		return !slices.ContainsFunc(lags, func(name string) bool { return now[name] > 0 }), err
	})
}

func (c *coppice) hasFeed() bool { return slices.Contains(c.args, "--feed") }

// untilCaughtUp returns a play that lasts until the service has caught up, and notes how long that was after the rest.
func (c *coppice) untilCaughtUp(name string, play func() (timing, error)) func() (timing, error) {
	return func() (t timing, err error) {
		var tail time.Duration
		err = c.profile(name, func() (err error) {
			if t, err = play(); err != nil {
				return err
			}
			began := time.Now()
			err = c.catchUp()
			tail = time.Since(began)
			return err
		})
		if err != nil {
			return t, err
		}
		c.note(name+"_catch_up_s", tail.Seconds())
		t.took += tail
		return t, nil
	}
}

// awaitIdle waits until the service has used next to no CPU for longer than its background work pauses.
// Unlike catchUp, it needs no metric that the release lacks.
func (c *coppice) awaitIdle() error {
	const window, idleShare = 2500 * time.Millisecond, 0.05
	before := math.Inf(-1)
	return c.until("the service is idle", window, func() (bool, error) {
		now, err := c.metrics(cpuSeconds)
		used := now[cpuSeconds] - before
		before = now[cpuSeconds]
		return used < idleShare*window.Seconds(), err
	})
}

// until asks at intervals whether something has happened.
func (b *bench) until(what string, interval time.Duration, happened func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(b.ctx, patience, fmt.Errorf("it took over %s until %s", patience, what))
	defer cancel()
	for {
		ok, err := happened()
		if ok || err != nil {
			return err
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
