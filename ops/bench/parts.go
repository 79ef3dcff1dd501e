package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// diskEvents is how long the long history is.
const diskEvents = 5_000_000

// quickTime leaves one of the five minutes for building.
const quickTime = 240 * time.Second

// rates alternates the systems, so that a change in the machine's speed meets them all. A quick run makes as many rounds as it has time for.
func (b *bench) rates() error {
	many, few := b.either(640_000, 1_920_000), b.either(51_200, 153_600)
	ours := func(worlds int, format codec.Format, args ...string) func() (*coppice, error) {
		return func() (*coppice, error) { return b.startCoppice(worlds, format, args...) }
	}
	runs := []func() error{
		func() error {
			return rate(b, "coppice_batched_per_s", ours(16, codec.Protobuf), batched, many, b.replay)
		},
		func() error {
			if !b.quick {
				return rate(b, "postgres_batched_per_s", b.startPostgres, batched, many)
			}
			// Its long history would take a minute or two, and its rows are no smaller then.
			return rate(b, "postgres_batched_per_s", b.startPostgres, batched, many, b.postgresSize)
		},
		func() error { return rate(b, "coppice_json_per_s", ours(16, codec.JSON), batched, many) },
		func() error { return rate(b, "redis_batched_per_s", b.redis(false), batched, many) },
		func() error { return rate(b, "coppice_single_per_s", ours(16, codec.Protobuf), single, few) },
		func() error { return rate(b, "postgres_single_per_s", b.startPostgres, single, few) },
		func() error {
			return rate(b, "coppice_1000_worlds_per_s", ours(1000, codec.Protobuf), manyWorlds, many)
		},
	}
	further := []func() error{
		func() error {
			return rate(b, "coppice_feed_on_per_s", ours(16, codec.Protobuf, "--feed"), batched, many)
		},
		func() error {
			b.regrowAfter = bushRegrowth
			defer func() { b.regrowAfter = 0 }()
			return rate(b, "coppice_all_regrowing_per_s", ours(16, codec.Protobuf), batched, many)
		},
		func() error { return rate(b, "redis_packed_per_s", b.redis(true), batched, many) },
	}
	for round := range 3 {
		if round == 0 || !b.quick {
			if err := runAll(further); err != nil {
				return err
			}
		}
		roundBegan := time.Now()
		if err := runAll(runs); err != nil || b.quick && time.Since(began)+time.Since(roundBegan) > quickTime {
			return err
		}
	}
	return nil
}

// batchedAlone is one run of the headline rate without the peers, to compare two builds of ingest.
func (b *bench) batchedAlone() error {
	start := func() (*coppice, error) { return b.startCoppice(16, codec.Protobuf) }
	return rate(b, "coppice_batched_per_s", start, batched, b.either(640_000, 1_920_000))
}

func runAll(runs []func() error) error {
	for _, run := range runs {
		if err := run(); err != nil {
			return err
		}
	}
	return nil
}

// history compares two services with the same state. Before its play, one of them had nine times as much, and a wipe.
func (b *bench) history() error {
	start := func() (*coppice, error) { return b.startCoppice(16, codec.Protobuf) }
	err := using(start, func(long *coppice) error {
		return using(start, func(short *coppice) error { return b.compareHistories(long, short) })
	})
	if err == nil && !b.quick {
		err = rate(b, "postgres_long_history_per_s", b.startPostgres, batched, diskEvents, b.postgresSize)
	}
	return err
}

func (b *bench) compareHistories(long, short *coppice) error {
	earlier := b.forest.play(batched)
	_, _, err := b.drive(long, earlier, diskEvents*9/10, 0)
	if err = cmp.Or(err, long.check(earlier), long.wipe()); err != nil {
		return err
	}
	services, plays, names := []*coppice{short, long}, []*play{b.forest.play(batched), b.forest.play(batched)}, []string{"short", "long"}
	for i, s := range services {
		if _, _, err := b.drive(s, plays[i], diskEvents/10, 0); err != nil {
			return err
		}
	}
	_, before := earlier.total()
	_, since := plays[1].total()
	size, err := long.size()
	b.note("coppice_bytes_per_event", float64(size)/float64(before+since))
	for round := 0; round < 2*b.either(3, 5) && err == nil; round++ {
		var took time.Duration
		took, err = services[round%2].restart()
		b.note("restart_"+names[round%2]+"_history_s", took.Seconds())
	}
	for round := 0; round < 2*b.either(3, 5) && err == nil; round++ {
		var perSecond float64
		// Left to itself, the other service would use this round to catch up its lookup index.
		err = services[1-round%2].process.pausedFor(func() (err error) {
			perSecond, _, err = b.drive(services[round%2], plays[round%2], diskEvents/20, 0)
			return cmp.Or(err, services[round%2].settle())
		})
		b.note(names[round%2]+"_history_per_s", perSecond)
	}
	return cmp.Or(err, short.check(plays[0]), long.check(plays[1]))
}

// latency sends 10,000 events a second in batches of ten. Meanwhile, in Coppice, another world's whole forest regrows.
func (b *bench) latency() error {
	const rate = 10_000
	steady := func(name string, s system) error {
		p := b.forest.play(shape{64, 16, 10})
		_, late, err := b.drive(s, p, rate*b.either(10, 40), rate)
		if err = cmp.Or(err, s.check(p)); err == nil {
			for _, q := range []float64{50, 99, 99.9} {
				b.note(fmt.Sprintf("%s_latency_p%g_ms", name, q), quantile(late, q/100))
			}
		}
		return err
	}
	return errors.Join(
		using(func() (*coppice, error) { return b.startCoppice(16, codec.Protobuf) }, func(c *coppice) error {
			if err := b.clearCut(c); err != nil {
				return err
			}
			var regrowth time.Duration
			regrown := make(chan error, 1)
			go func() {
				began := time.Now()
				_, err := c.send(clearing, &events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: new(1e6)}}})
				err = cmp.Or(err, c.await(clearing))
				regrowth = time.Since(began)
				regrown <- err
			}()
			err := errors.Join(steady("coppice", c), <-regrown)
			if state, stateErr := c.client.State(b.ctx, clearing, new(events.StateRequest)); err == nil && (stateErr != nil || len(state.Levels) > 0) {
				err = errors.Join(stateErr, errors.New("the forest has not regrown"))
			}
			b.note("regrow_1000000_s", regrowth.Seconds())
			return err
		}),
		using(b.startPostgres, func(p *postgres) error { return steady("postgres", p) }),
	)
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
