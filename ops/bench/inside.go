package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/projection"
)

// These two measures have no verb, so they run Coppice's own code in this process.

// replay stops a service, and folds all its worlds from their first events, without a snapshot. As when they were written, the design is loaded already.
func (b *bench) replay(c *coppice, p *play) error {
	if err := c.process.stop(); err != nil {
		return err
	}
	data, err := store.OpenExisting(c.dir, true)
	if err != nil {
		return err
	}
	past := history.New(data, slog.New(slog.DiscardHandler))
	loaded, err := past.Designs().Level(design.ParseHash(b.staged))
	defer runtime.KeepAlive(loaded)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	runtime.GC()
	began := time.Now()
	for _, head := range data.Heads() {
		group.Go(func() error {
			w, source := world.New(), past.Of(head.World)
			for record, err := range data.Scan(head.World, 1, head.Seq) {
				if err != nil {
					return err
				}
				for _, fact := range record.Events {
					if err := projection.Fold(w, source, record, fact); err != nil {
						return err
					}
				}
			}
			if w.Seq != head.Seq {
				return fmt.Errorf("%s was replayed to seq %d of %d", head.World, w.Seq, head.Seq)
			}
			return nil
		})
	}
	err = cmp.Or(err, group.Wait())
	_, sent := p.total()
	b.note("coppice_replay_per_s", float64(sent)/time.Since(began).Seconds())
	return errors.Join(err, data.Close())
}

// memory measures the live heap with 10,000 worlds on the one design, each with a few changes: in use, and idle after a restart.
func (b *bench) memory() error {
	const worlds = 10_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // Pools are emptied by the second.
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	dir, err := b.newData()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The whole folder goes at the end.
	serving := func(work func(*coppice) error) error {
		service, err := ingest.Start(ingest.Options{Data: dir, Listen: "127.0.0.1:0"})
		if err != nil {
			return err
		}
		conn, err := bus.Connect(service.URL())
		if err == nil {
			defer conn.Close()
			err = work(&coppice{bench: b, format: codec.Protobuf, client: &client.Client{Conn: conn, Patience: time.Minute}})
		}
		return errors.Join(err, service.Close())
	}
	var empty float64
	err = serving(func(c *coppice) error {
		empty = heap()
		err := c.populate(0, 1)
		one := heap()
		err = cmp.Or(err, c.populate(1, worlds))
		b.note("memory_10000_worlds_in_use_mib", (heap()-empty)/(1<<20))
		b.note("memory_world_in_use_bytes", (heap()-one)/worlds)
		return err
	})
	return cmp.Or(err, serving(func(*coppice) error {
		b.note("memory_idle_world_bytes", (heap()-empty)/worlds)
		return nil
	}))
}

// populate makes some worlds, with ten events each.
func (c *coppice) populate(from, to int) error {
	var group errgroup.Group
	group.SetLimit(64)
	for n := from; n < to; n++ {
		group.Go(func() error {
			batch := make([]deed, 10)
			for i := range batch {
				batch[i].tree = c.forest.trees[n*len(batch)+i]
			}
			return cmp.Or(c.found(worldName(n)), c.writer(c.client.Conn, "shard")(c.ctx, worldName(n), batch))
		})
	}
	return group.Wait()
}
