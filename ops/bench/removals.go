package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/wire/codec"
)

// removals measures how much the service's live heap grows for each tree that is felled and waits to regrow.
func (b *bench) removals() error {
	start := func() (*coppice, error) {
		// A collection that stops the world counts nothing as live for having been made meanwhile.
		env := []string{"GOGC=100", "GODEBUG=gcstoptheworld=1"}
		c := &coppice{bench: b, env: env, format: codec.Protobuf, worlds: 16}
		return c, c.startInForest()
	}
	return using(start, func(c *coppice) error {
		const each = instances / 16
		before, err := c.liveHeap()
		if err != nil {
			return err
		}
		if err := c.eachWorld(func(world string) error { return c.fell(world, c.forest.trees[:each]) }); err != nil {
			return err
		}
		after, err := c.liveHeap()
		if err != nil {
			return err
		}
		b.note(b.name+"_bytes_per_removal", (after-before)/float64(each*c.worlds))
		return nil
	})
}

// fell removes trees between two ticks, so that the compactor knows of them and none is due.
func (c *coppice) fell(world string, trees []tree) error {
	if _, err := c.send(world, clockAt(1)); err != nil {
		return err
	}
	write := c.writer(c.client.Conn, "lumberjack")
	for some := range slices.Chunk(trees, batched.batch) {
		batch := make([]deed, len(some))
		for i := range some {
			batch[i].tree = some[i]
		}
		if err := write(c.ctx, world, batch); err != nil {
			return err
		}
	}
	if _, err := c.send(world, clockAt(1+bushRegrowth/2)); err != nil {
		return err
	}
	return c.await(world)
}

// liveHeap returns the bytes that outlast two collections, of which the second empties the pools.
// No verb asks for one, so it sends requests that are refused and leave only garbage.
func (c *coppice) liveHeap() (float64, error) {
	const collections, goal, percent = "go_gc_duration_seconds_count", "go_memstats_next_gc_bytes", "go_gc_gogc_percent"
	first, err := c.metrics(collections)
	if err != nil {
		return 0, err
	}
	garbage := bytes.Repeat([]byte("?"), 512<<10)
	var live float64
	err = c.until("the heap was collected twice", 0, func() (bool, error) {
		for range 16 {
			if _, err := c.client.Conn.Request(bus.Subject(worldName(0), "append"), garbage, patience); err != nil {
				return false, fmt.Errorf("making garbage: %w", err)
			}
		}
		now, err := c.metrics(collections, goal, percent)
		live = now[goal] / (1 + now[percent]/100)
		return now[collections] >= first[collections]+2, err
	})
	return live, err
}
