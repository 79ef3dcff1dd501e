package records

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// visits are a level's comings and goings: when it was left, and the builds that it owes.
type visits struct{ notRestored }

func (visits) owns() []string { return []string{"Left", "AfterLoad", "LastBuild", "Builds"} }

func (visits) fork(f *forking, name string, from *world.Level) {
	level := f.w.EditLevel(name)
	level.AfterLoad = from.AfterLoad
	level.LastBuild = f.builds[name]
	if from.Left != nil {
		level.Left = &world.Leave{Clocks: from.Left.Clocks}
	}
	for _, build := range from.Builds {
		// A build acts on what is older than itself: all that the fork began with, and nothing since.
		build.Seq = forkSeq + 1
		build.Judged.Seq = forkSeq + 1
		build.Previous = 0
		level.Builds = append(level.Builds, build)
	}
}

func (visits) write(_ Sink, _ string, from *world.Level, into *stored.Level) error {
	into.AfterLoad = uint32(from.AfterLoad)
	into.LastBuild = from.LastBuild
	if from.Left != nil {
		into.Left = &stored.Leave{Clocks: storedClocks(from.Left.Clocks), Readings: storedReadings(from.Left.Readings)}
	}
	for _, build := range from.Builds {
		into.Builds = append(into.Builds, storedBuild(build))
	}
	return nil
}

func (visits) read(r *Reader, from *stored.Level) error {
	level := r.World.EditLevel(from.Name)
	level.AfterLoad = world.AfterLoad(from.AfterLoad)
	level.LastBuild = from.LastBuild
	if from.Left != nil {
		level.Left = &world.Leave{Clocks: clocksFrom(from.Left.Clocks), Readings: readingsFrom(from.Left.Readings)}
	}
	for _, build := range from.Builds {
		level.Builds = append(level.Builds, buildFrom(build))
	}
	return nil
}

// rename gives a renamed level's leave time and builds to the level under its new name.
func (visits) rename(m move) error {
	if m.to() == m.from {
		return nil
	}
	m.later(func() {
		level := m.w.EditLevel(m.to())
		level.Left = cmp.Or(level.Left, m.level.Left)
		level.AfterLoad = max(level.AfterLoad, m.level.AfterLoad)
		level.LastBuild = max(level.LastBuild, m.level.LastBuild)
		level.Builds = slices.Concat(level.Builds, m.level.Builds)
		slices.SortStableFunc(level.Builds, func(a, b world.Build) int { return cmp.Compare(a.Seq, b.Seq) })
	})
	return nil
}

// reset has nothing to decide: the build's own end is all that changes a visit.
func (visits) reset(*Restart) error { return nil }

// show has nothing to list: a level that owes a build isn't served.
func (visits) show(*page, *world.Level) error { return nil }

// arrivals hold, for each map, the build with which a shard last arrived in it (L3).
type arrivals struct {
	notRenamed
	notShown
	notRestored
}

func (arrivals) owns() []string { return []string{"Arrivals"} }

// fork keeps them for the parts that have yet to stream in.
func (arrivals) fork(to, from *world.World) {
	for name, arrival := range from.Arrivals.All() {
		arrival.Seq = forkSeq
		arrival.Judged.Seq = forkSeq
		arrival.Previous = 0
		cow.Set(&to.Arrivals, to.Owner, name, arrival)
	}
}

func (arrivals) write(from *world.World, into *stored.Snapshot) {
	for name, arrival := range from.Arrivals.All() {
		into.Arrivals = append(into.Arrivals, &stored.Arrival{Map: string(name), Build: storedBuild(arrival)})
	}
}

func (arrivals) read(r *Reader, from *stored.Snapshot) error {
	for _, arrival := range from.Arrivals {
		cow.Set(&r.World.Arrivals, r.World.Owner, world.Name(arrival.Map), buildFrom(arrival.Build))
	}
	return nil
}

func (arrivals) reset(w *world.World, _ EpochEnd) { w.Arrivals = cow.Map[world.Name, world.Build]{} }

func storedBuild(b world.Build) *stored.Build {
	return &stored.Build{
		Reading: storedReading(b.Reading), Kind: uint32(b.Kind), Left: storedClocks(b.Left),
		Judged: storedReading(b.Judged), Previous: b.Previous, Reopened: b.Reopened,
	}
}

func buildFrom(b *stored.Build) world.Build {
	return world.Build{
		Reading: readingFrom(b.Reading), Kind: world.BuildKind(b.Kind), Left: clocksFrom(b.Left),
		Judged: readingFrom(b.Judged), Previous: b.Previous, Reopened: b.Reopened,
	}
}
