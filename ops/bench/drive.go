package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// server is a running store.
type server interface{ stop() error }

// system is a server that takes the forest's plays.
type system interface {
	server
	// connect returns one shard's way of writing a batch, which returns once that is synced.
	connect(shard string) (write, error)
	// check fails unless the store's state is what a play has had acknowledged.
	check(*play) error
}

type write func(ctx context.Context, world string, batch []deed) error

// timing is what a play took.
type timing struct {
	events int
	took   time.Duration
	// latencies are how long after it was due each batch was acknowledged, in milliseconds.
	latencies []float64
}

// drive has a play's shards send so many more events, each with one batch in flight.
// With a rate, batches are due at even intervals, and the timing has latencies.
func (b *bench) drive(s system, p *play, total, rate int) (_ timing, err error) {
	writes := make([]write, p.shards)
	for shard := range writes {
		if writes[shard], err = s.connect(fmt.Sprint("shard-", shard)); err != nil {
			return timing{}, err
		}
	}
	runtime.GC()
	group, ctx := errgroup.WithContext(b.ctx)
	each, late, began := total/p.batch/p.shards, make([][]float64, p.shards), time.Now()
	for shard, write := range writes {
		group.Go(func() error {
			batch, own := make([]deed, p.batch), (len(p.lanes)-shard+p.shards-1)/p.shards
			for n := range each {
				l := p.lanes[shard+n%own*p.shards]
				due := began.Add(time.Duration((n*p.shards+shard)*p.batch) * time.Second / time.Duration(max(rate, 1)))
				if l.next(batch); rate > 0 {
					time.Sleep(time.Until(due))
				}
				if err := write(ctx, l.world, batch); err != nil {
					return err
				} else if rate > 0 {
					late[shard] = append(late[shard], time.Since(due).Seconds()*1000)
				}
				for i := range batch {
					l.sums[batch[i].kind].add(batch[i].at[:])
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return timing{events: each * p.batch * p.shards, took: time.Since(began), latencies: slices.Concat(late...)}, err
}

// using hands a server to work, and stops it afterwards.
func using[S server](start func() (S, error), work func(S) error) error {
	s, err := start()
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.stop())
}

// noteRate notes a play's events a second. The peers are done at their last acknowledgement,
// and Coppice only once it has caught up.
func (b *bench) noteRate(measure string, s server, play func() (timing, error)) error {
	if c, ok := s.(*coppice); ok {
		play = c.untilCaughtUp(strings.TrimSuffix(measure, "_per_s"), play)
	}
	t, err := play()
	if err != nil {
		return err
	}
	b.note(measure, float64(t.events)/t.took.Seconds())
	return nil
}

// rate is the trial that measures one play on a new system, and checks the state that it leaves.
func rate[S system](b *bench, measure string, start func() (S, error), of shape, total int, then ...sequel[S]) trial {
	measures := []string{measure}
	for _, next := range then {
		measures = append(measures, next.measure)
	}
	work := func(s S) error {
		p := b.forest.play(of)
		err := b.noteRate(measure, s, func() (timing, error) { return b.drive(s, p, total, 0) })
		if err != nil {
			return err
		}
		if err := s.check(p); err != nil {
			return err
		}
		for _, next := range then {
			if err := next.run(s, p); err != nil {
				return err
			}
		}
		return nil
	}
	return trialOf(func() error { return using(start, work) }, measures...)
}

// sequel is a further measure, of what a play has left in a system.
type sequel[S system] struct {
	measure string
	run     func(S, *play) error
}
