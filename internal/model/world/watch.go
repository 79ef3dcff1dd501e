package world

import (
	"github.com/coppice/coppice/internal/base/cow"
)

// Watch is what a world notes of when and by whom its clocks are read. It is kept only from a fact with
// watches_clocks on, so a log without one folds as it always has, and its snapshots lack nothing.
type Watch struct {
	On         bool
	Play, Game Pace
	// Runs has an entry for each shard that has made an untimed removal. None is ever deleted.
	Runs cow.Map[Name, Run]
}

// Run is what the untimed removals of a shard go by, should it end without a word (G4).
type Run struct {
	// Number stands for the shard in its records. It is never 0.
	Number uint32
	// Clocks holds the game clock as it stood at the shard's latest event.
	Clocks Clocks
}

// RunOf returns the number that stands for a shard, and gives it one if it has none.
func (w *World) RunOf(shard string) uint32 {
	run, known := w.Watch.Runs.Get(Name(shard))
	if !known {
		run.Number = uint32(w.Watch.Runs.Len() + 1)
		cow.Set(&w.Watch.Runs, w.Owner, Name(shard), run)
	}
	return run.Number
}

// Pace tells how much real time a clock has yet to catch up with (G11). Times are Unix microseconds.
//
// That is the time since the clock last moved, and for a short while what earlier steps left unused. After
// an outage a shard sends its old readings first, and the small step of one must not use up the whole wait.
// Were the unused time kept for good, one night without players would end the guard.
type Pace struct {
	Moved int64
	// Spare is in seconds, and counts until SpareUntil.
	Spare      float64
	SpareUntil int64
}

const (
	second = 1e6
	// spareLasts is how long a shard has to send what it held back.
	spareLasts = 60 * second
)

// Allowance returns the real seconds that a step may make up for.
func (p Pace) Allowance(now int64) float64 { return p.waited(now) + p.spare(now) }

// Step notes that the clock has moved by so many real seconds' worth.
func (p *Pace) Step(now int64, seconds float64) {
	left := max(0, p.Allowance(now)-seconds)
	if p.waited(now) > p.spare(now) {
		p.SpareUntil = now + spareLasts
	}
	p.Spare = left
	p.Moved = now
}

func (p Pace) waited(now int64) float64 { return float64(max(0, now-p.Moved)) / second }

func (p Pace) spare(now int64) float64 {
	if now >= p.SpareUntil {
		return 0
	}
	return p.Spare
}
