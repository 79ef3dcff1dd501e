package world

// LevelClock is the time that a level's playheads go by: play time, less what has passed while the level was away (E9).
//
// The as_of in an actor's record is a reading of this clock, so a level's going and coming rewrites no record.
// The as_of in a fact is play time. The zero LevelClock reads play time.
type LevelClock struct {
	// Lag is how long it had stood still when it last started.
	Lag float64
	// Started is the play time of that start.
	Started float64
	// Stopped is the play time since which it stands still, or nil.
	Stopped *float64
}

// Read returns its reading at a play time.
func (c LevelClock) Read(play float64) float64 {
	if c.Stopped != nil {
		play = min(play, *c.Stopped)
	}
	return play - c.Lag
}

// LevelTime returns the present reading of a level's clock.
func (w *World) LevelTime(level string) float64 { return w.Level(level).Clock.Read(w.Clocks.Play) }

// TimeAway returns how far a level's clock is behind play time.
func (w *World) TimeAway(level string) float64 { return w.Clocks.Play - w.LevelTime(level) }

// StopClock has a level's clock stand still from a play time on, unless it does already.
func (w *World) StopClock(level string, at float64) {
	clock := w.Level(level).Clock
	if clock.Stopped == nil {
		w.EditLevel(level).Clock.Stopped = new(max(at, clock.Started))
	}
}

// StartClock has a level's clock go on from where it stopped, if it did.
func (w *World) StartClock(level string) {
	if w.Level(level).Clock.Stopped != nil {
		clock := LevelClock{Lag: w.TimeAway(level), Started: w.Clocks.Play}
		w.EditLevel(level).Clock = clock
	}
}
