package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// system is a running store.
type system interface {
	// connect returns one shard's way of writing a batch, which returns once that is synced.
	connect(shard string) (write, error)
	// check fails unless the store's state is what a play has had acknowledged.
	check(*play) error
	stop() error
}

type write func(ctx context.Context, world string, batch []deed) error

// drive has a play's shards send so many more events, each with one batch in flight, and returns the events a second. With a rate, batches are
// due at even intervals, and it also returns how long after that each was acknowledged, in milliseconds.
func (b *bench) drive(s system, p *play, total, rate int) (perSecond float64, latencies []float64, err error) {
	writes := make([]write, p.shards)
	for shard := range writes {
		if writes[shard], err = s.connect(fmt.Sprint("shard-", shard)); err != nil {
			return 0, nil, err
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
	return float64(each*p.batch*p.shards) / time.Since(began).Seconds(), slices.Concat(late...), err
}

// using hands a system to work, and stops it afterwards.
func using[S system](start func() (S, error), work func(S) error) error {
	s, err := start()
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.stop())
}

// rate measures one play on a new system, and checks the state that it leaves.
func rate[S system](b *bench, measure string, start func() (S, error), of shape, total int, then ...func(S, *play) error) error {
	err := using(start, func(s S) error {
		p := b.forest.play(of)
		perSecond, _, err := b.drive(s, p, total, 0)
		if err == nil {
			err = s.check(p)
		}
		if err == nil {
			b.note(measure, perSecond)
		}
		for _, more := range then {
			if err == nil {
				err = more(s, p)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", measure, err)
	}
	return nil
}
