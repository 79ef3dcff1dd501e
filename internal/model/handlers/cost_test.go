package handlers_test

import (
	"fmt"
	"math"
	"testing"
)

// BenchmarkClockTick applies a clock_advanced and has the compactor decide it.
func BenchmarkClockTick(b *testing.B) {
	for _, sounds := range []int{0, 10_000} {
		b.Run(fmt.Sprint("playing_sounds=", sounds), func(b *testing.B) {
			w := playingRadios(b, sounds)
			b.ReportAllocs()
			for b.Loop() {
				tick(w)
			}
			for _, radio := range loaded(b, w).Actors {
				if got, want := radio.Engine.Audio[0].GetPosition(), math.Mod(w.Clocks.Play, 30); got != want {
					b.Fatalf("%s is at %g, want %g", radio.Actor, got, want)
				}
			}
		})
	}
}

func TestATickTouchesNoSound(t *testing.T) {
	w := playingRadios(t, 1000)
	before := w.Freeze()
	for range 45 {
		tick(w)
	}
	if !w.Freeze().Levels.Same(before.Levels) {
		t.Error("the ticks wrote to the level")
	}
	radios := loaded(t, w).Actors
	if got := radios[len(radios)-1].Engine.Audio[0].GetPosition(); len(radios) != 1000 || got != 15 {
		t.Errorf("the last of %d radios is at %g, want 1000 at 15", len(radios), got)
	}
}

// A level stays unswept for as long as it has untimed removals, and each save then comes by it.
func TestASaveLooksAtActorsOnlyAfterAnUpdate(t *testing.T) {
	const radios = 1000
	w := playingRadios(t, radios)
	allocations := func(mark func(string)) float64 {
		return testing.AllocsPerRun(3, func() {
			w.Send(play("0"))
			mark(level)
			save(w)
		})
	}
	if got := allocations(w.MarkUnpruned); got < radios {
		t.Fatalf("a save that checks every actor allocated only %g times, so the count proves nothing", got)
	}
	if got := allocations(w.MarkUnswept); got >= radios {
		t.Errorf("a save after one sound changed allocated %g times", got)
	}
}
