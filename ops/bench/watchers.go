package main

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/events"
)

// watchers is the trial that measures the service's CPU time for an event of the batched play,
// while so many watch other levels of the same worlds.
func (b *bench) watchers(count int) trial {
	name := fmt.Sprintf("coppice_%d_watchers", count)
	work := func(c *coppice) error {
		bystanders := c.newAudience()
		err := c.playBefore(bystanders, count, name)
		return errors.Join(err, bystanders.dismiss())
	}
	return trialOf(func() error { return using(b.startPlain, work) }, name+"_cpu_us")
}

func (c *coppice) playBefore(bystanders *audience, count int, name string) error {
	heard := make([]atomic.Int64, count)
	for n := range heard {
		hear := func(*events.Event) { heard[n].Add(1) }
		if err := bystanders.seat(worldName(n%c.worlds), fmt.Sprint("Cave", n), hear); err != nil {
			return err
		}
	}
	before, err := c.metrics(cpuSeconds)
	if err != nil {
		return err
	}
	p := c.forest.play(batched)
	t, err := c.untilCaughtUp(name, func() (timing, error) {
		t, err := c.drive(c, p, c.batchedEvents(), 0)
		if err != nil {
			return t, err
		}
		return t, c.awaitTicks(bystanders, heard, p)
	})()
	if err != nil {
		return err
	}
	after, err := c.metrics(cpuSeconds)
	if err != nil {
		return err
	}
	c.note(name+"_cpu_us", 1e6*(after[cpuSeconds]-before[cpuSeconds])/float64(t.events))
	return c.check(p)
}

// awaitTicks waits until each bystander has heard its world's ticks, which concern every level.
// It fails if one heard more.
func (c *coppice) awaitTicks(bystanders *audience, heard []atomic.Int64, p *play) error {
	ticks := map[string]int64{}
	for _, l := range p.lanes {
		ticks[l.world] += l.sums[tick].count
	}
	for n := range heard {
		want := ticks[worldName(n%c.worlds)]
		err := c.until("a watcher has heard every tick", time.Millisecond, func() (bool, error) {
			return heard[n].Load() >= want, bystanders.ctx.Err()
		})
		if err != nil {
			return err
		}
		if got := heard[n].Load(); got != want {
			return fmt.Errorf("a watcher of another level heard %d events, and its world had %d ticks", got, want)
		}
	}
	return nil
}
