package main

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

// host is a server that takes the fleet.
type host interface {
	server
	// join readies a shard. Whatever it then hears goes to its ear.
	join(*fleetShard, *ear) (link, error)
	fleetHoldings() (holdings, error)
}

// link is one shard's way to its host. Its two methods run side by side.
type link interface {
	// write returns once the batch is synced.
	write(ctx context.Context, batch []fleetDeed) error
	// watch returns once the shard's ear is full.
	watch(ctx context.Context) error
}

// sighting is what tells one event from another when a watcher hears it.
type sighting struct {
	kind  kind
	cell  cell
	x     int64
	value float32
}

// hearing stands for a set of sightings, in any order.
type hearing struct {
	count  int
	digest uint64
}

var digestSeed = maphash.MakeSeed()

func (h *hearing) add(s sighting) {
	h.count++
	h.digest += maphash.Comparable(digestSeed, s)
}

// ear holds what a shard has heard, beside what it must.
type ear struct{ heard, due hearing }

func (e *ear) isFull() bool { return e.heard.count >= e.due.count }

func (e *ear) check() error {
	if e.heard.count != e.due.count {
		return fmt.Errorf("it heard %d events of %d", e.heard.count, e.due.count)
	}
	if e.heard.digest != e.due.digest {
		return errors.New("it heard other events than were written")
	}
	return nil
}

// fleetRate measures the fleet on a new host, and checks the state that it leaves.
func fleetRate[H host](b *bench, measure string, start func() (H, error)) error {
	f := newFleet(b.forest, b.either(400, 1200))
	return using(start, func(h H) error {
		ears := make([]ear, len(f.shards))
		links := make([]link, len(f.shards))
		for i, shard := range f.shards {
			ears[i].due = shard.due
			var err error
			if links[i], err = h.join(shard, &ears[i]); err != nil {
				return err
			}
		}
		if err := b.noteRate(measure, h, func() (timing, error) { return f.run(b.ctx, links, ears) }); err != nil {
			return err
		}
		held, err := h.fleetHoldings()
		if err != nil {
			return err
		}
		if held != f.leaves {
			return fmt.Errorf("the state has %v, and the play %v", held, f.leaves)
		}
		return nil
	})
}

// run has each shard send its batches, one at a time, and lasts until each has heard all that happened in its cells.
func (f *fleet) run(ctx context.Context, links []link, ears []ear) (timing, error) {
	runtime.GC()
	began := time.Now()
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	watchers, ctx := errgroup.WithContext(ctx)
	writers, writing := errgroup.WithContext(ctx)
	for i, shard := range f.shards {
		watchers.Go(func() error { return links[i].watch(ctx) })
		writers.Go(func() error {
			for _, batch := range shard.batches {
				if err := links[i].write(writing, batch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	writeErr := writers.Wait()
	if writeErr != nil {
		giveUp()
	}
	defer time.AfterFunc(patience, giveUp).Stop()
	err := errors.Join(writeErr, watchers.Wait())
	t := timing{events: f.events, took: time.Since(began)}
	for i, shard := range f.shards {
		if fault := ears[i].check(); fault != nil {
			return t, errors.Join(err, fmt.Errorf("%s of %s: %w", shard.name, shard.world, fault))
		}
	}
	return t, err
}
