package main

import (
	"cmp"
	"time"
)

// diskEvents is how long the long history is.
const diskEvents = 5_000_000

// history compares two services with the same state. Before its play, one of them had nine times as much, and a wipe.
func (b *bench) history() error {
	return using(b.startPlain, func(long *coppice) error {
		return using(b.startPlain, func(short *coppice) error { return b.compareHistories(long, short) })
	})
}

func (b *bench) compareHistories(long, short *coppice) error {
	earlier := b.forest.play(batched)
	_, err := b.drive(long, earlier, diskEvents*9/10, 0)
	if err = cmp.Or(err, long.check(earlier), long.wipe()); err != nil {
		return err
	}
	services, plays, names := []*coppice{short, long}, []*play{b.forest.play(batched), b.forest.play(batched)}, []string{"short", "long"}
	for i, s := range services {
		_, err := b.drive(s, plays[i], diskEvents/10, 0)
		if err = cmp.Or(err, s.catchUp()); err != nil {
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
		timed, other := services[round%2], services[1-round%2]
		// Whatever the other service still does by itself must not take from this round.
		err = other.process.pausedFor(func() error {
			return b.noteRate(names[round%2]+"_history_per_s", timed, func() (timing, error) {
				return b.drive(timed, plays[round%2], diskEvents/20, 0)
			})
		})
	}
	return cmp.Or(err, short.check(plays[0]), long.check(plays[1]))
}
