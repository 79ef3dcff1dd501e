package world

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Clocks are a world's readings, in seconds.
type Clocks struct {
	Play, Game float64
	// HasGame is false before the game clock's first reading.
	HasGame bool
	// Real is the latest logged reading of real_time. HasReal is false until the world first needs one.
	HasReal bool
	Real    float64
}

// ClocksOf takes the readings as the schema has them.
func ClocksOf(play float64, game *float64) Clocks {
	if game == nil {
		return Clocks{Play: play}
	}
	return Clocks{Play: play, Game: *game, HasGame: true}
}

// Read returns one clock's reading, if it has one.
func (c Clocks) Read(clock events.Clock_Value) (float64, bool) {
	switch clock {
	case events.Clock_game_time:
		return c.Game, c.HasGame
	case events.Clock_real_time:
		return c.Real, c.HasReal
	default:
		return c.Play, true
	}
}

// GameTime returns the game clock as the schema has it.
func (c Clocks) GameTime() *float64 {
	if !c.HasGame {
		return nil
	}
	return &c.Game
}

// Take moves the clocks as an event does. Play time never runs back, but for a
// load or a wipe (G3); the latest game time counts, even a lower one (G4).
func (c *Clocks) Take(event *events.Event) {
	kind := kinds.Of(event)
	play, game := kind.Readings(event)
	c.Play = max(c.Play, event.GetPlayTime())
	if kind.SetsClocks {
		*c = Clocks{}.WithRealOf(*c)
	}
	if event.RealTime != nil {
		c.Real = *event.RealTime
		c.HasReal = true
	}
	if play != nil {
		c.Play = max(c.Play, *play)
	}
	if game != nil {
		c.Game = *game
		c.HasGame = true
	}
}

// Reading is the clocks at a clock event. A Seq of 0 is no reading.
type Reading struct {
	Seq    uint64
	Clocks Clocks
}

// Readings are the latest clock events on which instances of levels in play may regrow.
type Readings struct {
	// Tick is the latest clock_advanced or regrowth_checked, and Check the latest of the second.
	Tick, Check Reading
}

// On returns the reading that regrowth on a clock goes by (G3, G4).
func (r Readings) On(clock events.Clock_Value) Reading {
	if clock == events.Clock_game_time {
		return r.Check
	}
	return r.Tick
}
