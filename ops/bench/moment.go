package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

const (
	momentEvents = 1_000_000
	momentTrees  = 50_000
)

// moment measures the mean time for the state at a random past moment, after a restart.
func (b *bench) moment() error {
	start := func() (*coppice, error) { return b.startCoppice(1, codec.Protobuf) }
	return using(start, func(c *coppice) error {
		world := worldName(0)
		random := rand.New(rand.NewPCG(3, 0))
		steps := []func() error{
			func() error { return c.recolour(world, random) },
			c.awaitIdle,
			c.halt,
			c.start,
			func() error { return c.touch(world) },
			func() error { return c.profile("coppice_moment", func() error { return c.askMoments(world, random) }) },
		}
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

// recolour writes a long history of changes to the same few trees.
func (c *coppice) recolour(world string, random *rand.Rand) error {
	write, err := c.connect("painter")
	if err != nil {
		return err
	}
	batch := make([]deed, 1000)
	for done := 0; done < momentEvents; done += len(batch) {
		for i := range batch {
			batch[i] = deed{
				tree:   c.forest.trees[random.IntN(momentTrees)],
				kind:   change,
				player: uint16(random.IntN(len(players))),
				value:  float32(1 + done + i),
			}
		}
		if err := write(c.ctx, world, batch); err != nil {
			return err
		}
	}
	return nil
}

// askMoments asks for an empty level, so that what it times is rebuilding the world and not sending it.
func (c *coppice) askMoments(world string, random *rand.Rand) error {
	const earliest = momentEvents / 5
	count := c.either(20, 40)
	began := time.Now()
	for range count {
		seq := earliest + random.Uint64N(momentEvents-earliest)
		state, err := c.client.State(c.ctx, world, &events.StateRequest{Level: "Elsewhere", AtSeq: &seq})
		if err != nil {
			return err
		}
		if state.Seq != seq {
			return fmt.Errorf("the state at seq %d is that of %d", seq, state.Seq)
		}
	}
	c.note(c.name+"_moment_ms", time.Since(began).Seconds()*1000/float64(count))
	return nil
}
