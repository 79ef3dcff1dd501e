package records

import (
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// clocks are a world's readings: the latest, those that regrowth goes by, and that of the last stored save.
// They run on through a new cycle.
type clocks struct {
	notRenamed
	notReset
	// Every page of a state begins with the clocks, and not just the first.
	notShown
	notRestored
}

func (clocks) owns() []string { return []string{"Clocks", "Readings", "LastSave"} }

// fork leaves out the readings that regrowth goes by, which name seqs of the other world.
func (clocks) fork(to, from *world.World) {
	to.Clocks = from.Clocks
	to.LastSave = from.LastSave
}

func (clocks) write(from *world.World, into *stored.Snapshot) {
	into.Clocks = storedClocks(from.Clocks)
	into.Readings = storedReadings(from.Readings)
	into.LastSave = from.LastSave
}

func (clocks) read(r *Reader, from *stored.Snapshot) error {
	r.World.Clocks = clocksFrom(from.Clocks)
	r.World.Readings = readingsFrom(from.Readings)
	r.World.LastSave = from.LastSave
	return nil
}

func storedClocks(c world.Clocks) *stored.Clocks {
	return &stored.Clocks{Play: c.Play, Game: c.GameTime(), Real: c.RealTime()}
}

func clocksFrom(c *stored.Clocks) world.Clocks {
	if c == nil {
		return world.Clocks{}
	}
	return world.ClocksOf(c.Play, c.Game).WithRealOf(world.Clocks{Real: c.GetReal(), HasReal: c.Real != nil})
}

func storedReading(r world.Reading) *stored.Reading {
	return &stored.Reading{Seq: r.Seq, Clocks: storedClocks(r.Clocks)}
}

func readingFrom(r *stored.Reading) world.Reading {
	return world.Reading{Seq: r.GetSeq(), Clocks: clocksFrom(r.GetClocks())}
}

func storedReadings(r world.Readings) *stored.Readings {
	return &stored.Readings{Tick: storedReading(r.Tick), Check: storedReading(r.Check)}
}

func readingsFrom(r *stored.Readings) world.Readings {
	return world.Readings{Tick: readingFrom(r.GetTick()), Check: readingFrom(r.GetCheck())}
}
