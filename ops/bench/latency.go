package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/coppice/coppice/events"
)

// steady sends 10,000 events a second in batches of ten, and notes how late the receipts are.
func (b *bench) steady(name string, s system) error {
	const rate = 10_000
	p := b.forest.play(shape{64, 16, 10})
	t, err := b.drive(s, p, rate*b.either(10, 40), rate)
	if err = cmp.Or(err, s.check(p)); err != nil {
		return err
	}
	for _, q := range []float64{50, 99, 99.9} {
		b.note(fmt.Sprintf("%s_latency_p%g_ms", name, q), quantile(t.latencies, q/100))
	}
	return nil
}

func (b *bench) postgresLatency() error {
	return using(b.startPostgres, func(p *postgres) error { return b.steady("postgres", p) })
}

// coppiceLatency has another world's whole forest regrow meanwhile.
func (b *bench) coppiceLatency() error {
	return using(b.startPlain, func(c *coppice) error {
		if err := b.clearCut(c); err != nil {
			return err
		}
		var regrowth time.Duration
		regrown := make(chan error, 1)
		go func() {
			began := time.Now()
			_, err := c.send(clearing, clockAt(1e6))
			err = cmp.Or(err, c.await(clearing))
			regrowth = time.Since(began)
			regrown <- err
		}()
		err := c.profile("coppice_latency", func() error { return b.steady("coppice", c) })
		if err := errors.Join(err, <-regrown); err != nil {
			return err
		}
		state, err := c.client.State(b.ctx, clearing, new(events.StateRequest))
		if err != nil {
			return err
		}
		if len(state.Levels) > 0 {
			return errors.New("the forest has not regrown")
		}
		b.note("regrow_1000000_s", regrowth.Seconds())
		return nil
	})
}

const clearing = "clearing"

// clearCut fells every tree of a further world, and on the way times the load of its level.
func (b *bench) clearCut(c *coppice) error {
	write, err := c.connect("lumberjack")
	if err = cmp.Or(err, c.found(clearing)); err != nil {
		return err
	}
	const loadedChanges = 100_000
	batch := make([]deed, 5000)
	for done := 0; done < instances && err == nil; done += len(batch) {
		for i := range batch {
			batch[i] = deed{tree: b.forest.trees[done+i]}
		}
		for n := 0; n < 5 && done == loadedChanges && err == nil; n++ {
			began := time.Now()
			_, err = c.client.State(b.ctx, clearing, &events.StateRequest{Level: level})
			b.note("load_100000_changes_ms", time.Since(began).Seconds()*1000)
		}
		err = cmp.Or(err, write(b.ctx, clearing, batch))
	}
	return err
}
