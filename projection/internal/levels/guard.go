package levels

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// clockSlack is how many seconds a shard's play time may lag without a warning.
const clockSlack = 60

// CheckReadings takes out of an event the readings that would make a clock jump, and gives the issues (G3, G11).
// It reports false only for a clock_advanced that has no reading left: any other event's deed stands.
func CheckReadings(b *batch.Batch) bool {
	event := b.Event
	meant := event.AllowClockJump
	event.AllowClockJump = false
	tick := event.GetClockAdvanced()
	check := event.GetRegrowthChecked()
	if event.PlayTime == nil && tick == nil && check == nil {
		return true
	}

	if !meant {
		g := guard{Batch: b}
		event.PlayTime = g.play(event.PlayTime)
		if tick != nil {
			tick.PlayTime = g.play(tick.PlayTime)
			tick.GameTime = g.game(tick.GameTime)
		}
		if check != nil {
			check.GameTime = g.game(check.GameTime)
		}
		if tick != nil && tick.PlayTime == nil && tick.GameTime == nil && event.PlayTime == nil {
			_ = b.Skip(events.ClockJump, "%s", g.refusal)
			return false
		}
		if g.refusal != "" {
			b.Warn(events.ClockJump, "%s", g.refusal)
		}
	}
	warnIfBehind(b)
	return true
}

func warnIfBehind(b *batch.Batch) {
	tick := b.Event.GetClockAdvanced()
	if b.Event.PlayTime == nil && (tick == nil || tick.PlayTime == nil) {
		return
	}
	reading := max(b.Event.GetPlayTime(), tick.GetPlayTime())
	if b.World.Clocks.Play-reading > clockSlack {
		b.Warn(events.ClockBehind, "the reading %g is behind the world's play time of %g, which stays; "+
			"start the shard's clock from the loaded play_time", reading, b.World.Clocks.Play)
	}
}

// guard tests one event's readings. Its methods return the reading, or nil if it is refused.
type guard struct {
	*batch.Batch
	// refusal is the message for the reading that was last refused.
	refusal string
}

const jumpRemedy = "the reading is not taken: check the shard's clock, or set allow_clock_jump if the jump is meant"

func (g *guard) play(reading *float64) *float64 {
	step := g.World.Rules.Given.GetMaxClockStep()
	if reading == nil || step == 0 {
		return reading
	}
	now := g.World.Clocks.Play
	passed := g.allowance(g.World.Watch.Play)
	if *reading-now <= step+passed {
		return reading
	}
	g.refusal = fmt.Sprintf("play time would jump from %g to %g, more than max_clock_step (%g) "+
		"and the %.0f s that have passed; %s", now, *reading, step, passed, jumpRemedy)
	return nil
}

// game also bounds a step back. Otherwise one wrong, low reading would have every right one refused.
func (g *guard) game(reading *float64) *float64 {
	step := g.World.Rules.Given.GetMaxGameClockStep()
	if reading == nil || step == 0 || !g.World.Clocks.HasGame {
		return reading
	}
	now := g.World.Clocks.Game
	// The conversion keeps the product from being fused with the sum, as arm64 would.
	passed := float64(g.allowance(g.World.Watch.Game) * gameClockSpeed(g.World))
	if now-*reading <= step && *reading-now <= step+passed {
		return reading
	}
	g.refusal = fmt.Sprintf("game time would jump from %g to %g, more than max_game_clock_step (%g) allows "+
		"with the %.0f s that have passed at game_clock_speed; %s", now, *reading, step, passed, jumpRemedy)
	return nil
}

func (g *guard) allowance(pace world.Pace) float64 {
	if !g.World.Watch.On {
		pace = world.Pace{Moved: g.World.Time}
	}
	return pace.Allowance(g.Time)
}

func gameClockSpeed(w *world.World) float64 {
	speed := w.Rules.Given.GetGameClockSpeed()
	if speed == 0 {
		return 1
	}
	return speed
}
