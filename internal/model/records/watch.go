package records

import (
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// watch is what a world notes of when and by whom its clocks are read.
type watch struct {
	notRenamed
	notReset
	notShown
	notRestored
}

func (watch) owns() []string { return []string{"Watch"} }

// fork takes all of it, since the records that are copied name its runs.
func (watch) fork(to, from *world.World) { to.Watch = from.Watch }

func (watch) write(from *world.World, into *stored.Snapshot) {
	if !from.Watch.On {
		return
	}
	into.Watch = &stored.Watch{Play: storedPace(from.Watch.Play), Game: storedPace(from.Watch.Game)}
	for shard, run := range from.Watch.Runs.All() {
		entry := &stored.Run{Shard: string(shard), Number: run.Number, Clocks: storedClocks(run.Clocks)}
		into.Watch.Runs = append(into.Watch.Runs, entry)
	}
}

func (watch) read(r *Reader, from *stored.Snapshot) error {
	if from.Watch == nil {
		return nil
	}
	w := r.World
	w.Watch = world.Watch{On: true, Play: paceFrom(from.Watch.Play), Game: paceFrom(from.Watch.Game)}
	for _, run := range from.Watch.Runs {
		cow.Set(&w.Watch.Runs, w.Owner, world.Name(run.Shard), world.Run{Number: run.Number, Clocks: clocksFrom(run.Clocks)})
	}
	return nil
}

func storedPace(p world.Pace) *stored.Pace {
	return &stored.Pace{Moved: p.Moved, Spare: p.Spare, SpareUntil: p.SpareUntil}
}

func paceFrom(p *stored.Pace) world.Pace {
	return world.Pace{Moved: p.GetMoved(), Spare: p.GetSpare(), SpareUntil: p.GetSpareUntil()}
}
