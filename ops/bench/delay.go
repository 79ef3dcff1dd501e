package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
)

// delay measures the time from sending a batch until its level's watcher has all of it.
// Each of 16 worlds has one writer and one watcher, and together they get 10,000 events a second in batches of ten.
func (b *bench) delay() error {
	return using(b.startPlain, func(c *coppice) error {
		w := &watched{coppice: c, watchers: c.newAudience(), heard: map[string]chan time.Time{}}
		err := w.measure()
		return errors.Join(err, w.watchers.dismiss())
	})
}

// watched is a service in which a write returns only once a watcher has heard it.
type watched struct {
	*coppice
	watchers *audience
	// heard tells, for each world, when its watcher has had a further batch.
	heard map[string]chan time.Time

	mu     sync.Mutex
	delays []float64
}

func (w *watched) measure() error {
	const rate = 10_000
	p := w.forest.play(shape{shards: w.worlds, worlds: w.worlds, batch: 10})
	for n := range p.worlds {
		if err := w.watch(worldName(n), p.batch); err != nil {
			return err
		}
	}
	err := w.profile("coppice_delay", func() error {
		_, err := w.drive(w, p, rate*w.either(3, 10), rate)
		return err
	})
	if err != nil {
		return err
	}
	w.note(w.name+"_delay_p50_ms", quantile(w.delays, 0.5))
	w.note(w.name+"_delay_p99_ms", quantile(w.delays, 0.99))
	return w.check(p)
}

func (w *watched) watch(world string, batchSize int) error {
	heard := make(chan time.Time, 1)
	w.heard[world] = heard
	count := 0
	return w.watchers.seat(world, level, func(event *events.Event) {
		if event.Shard == "" { // The compactor's.
			return
		}
		count++
		if count%batchSize == 0 {
			heard <- time.Now()
		}
	})
}

func (w *watched) connect(shard string) (write, error) {
	write, err := w.coppice.connect(shard)
	return func(ctx context.Context, world string, batch []deed) error {
		sent := time.Now()
		if err := write(ctx, world, batch); err != nil {
			return err
		}
		select {
		case heard := <-w.heard[world]:
			w.mu.Lock()
			defer w.mu.Unlock()
			w.delays = append(w.delays, heard.Sub(sent).Seconds()*1000)
			return nil
		case <-w.watchers.ctx.Done():
			return w.watchers.ctx.Err()
		case <-time.After(patience):
			return fmt.Errorf("the watcher of %s has not heard a batch", world)
		}
	}, err
}
