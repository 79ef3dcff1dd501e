package levels

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.AreasReset, batch.Rule[*events.AreasReset]{Decide: announceResets, Fold: foldResets})
	batch.Register(kinds.LevelBuilt, batch.Rule[*events.LevelBuilt]{Decide: closeBuild, Fold: foldBuilt})
}

// BeginVisit owes the build of a level that no shard was in (A2, A8, A10).
func BeginVisit(w *world.World, name string, by events.Entry_Value) error {
	level, build := w.Level(name), world.Build{Kind: world.Resumed}
	mapName, err := w.Manifest.MapOf(name)
	if err != nil {
		return err
	}
	switch arrival := w.Arrivals.At(world.Name(mapName)); {
	case by == events.Entry_shown_again:
		if level.AfterLoad == world.LoadChangedRecords {
			build.Kind = world.Fresh
		}
	case by == events.Entry_stream_in && arrival.Seq > level.LastBuild:
		build = arrival
	case by == events.Entry_stream_in && level.AfterLoad != 0:
		build.Kind = world.Fresh
	case level.Left != nil:
		build.Kind, build.Left = world.Return, level.Left.Clocks
	case level.AfterLoad != 0 || !w.Present.Has(world.Name(name)):
		build.Kind = world.Fresh
	}
	build = Owe(w, name, build)
	if by != events.Entry_unspecified && by != events.Entry_travel {
		return nil
	}
	occupied, err := w.OccupiedParts(mapName)
	if len(occupied) == 0 {
		cow.Set(&w.Arrivals, w.Owner, world.Name(mapName), build)
	}
	return err
}

// Owe begins a build of a level, for the compactor to decide, and returns it.
func Owe(w *world.World, name string, build world.Build) world.Build {
	level := w.EditLevel(name)
	build.Reading, build.Previous = world.Reading{Seq: w.Seq, Clocks: w.Clocks}, level.LastBuild
	build.Judged = cmp.Or(build.Judged, build.Reading)
	level.Left, level.AfterLoad, level.LastBuild, level.Builds = nil, 0, w.Seq, append(slices.Clip(level.Builds), build)
	w.ForgetPawns(name, "", "")
	return build
}

// isOldestBuild reports whether a decision is about the build that a level owes first.
func isOldestBuild(b *batch.Batch, began uint64) bool {
	builds := b.World.Level(b.Event.Level).Builds
	return len(builds) > 0 && builds[0].Seq == began
}

// announceResets decides an areas_reset: each area is announced once a build (A14).
func announceResets(b *batch.Batch, e *events.AreasReset) error {
	if level := b.World.Level(b.Event.Level); level.ResetIn == e.Began {
		e.Areas = slices.DeleteFunc(e.Areas, func(area *events.AreaReset) bool {
			return level.Reset.Has(world.AreaID{Level: area.Level, Name: area.Name})
		})
	}
	if len(e.Areas) == 0 || !isOldestBuild(b, e.Began) {
		return nil
	}
	mapName, err := b.World.Manifest.MapOf(b.Event.Level)
	if err != nil {
		return err
	}
	usesMark := slices.ContainsFunc(e.Areas, func(area *events.AreaReset) bool { return area.Mark != 0 })
	e.OfPart = usesMark && mapName != b.Event.Level
	return b.Keep()
}

// foldResets folds an areas_reset. A mark goes with the reset that used it, unless it was set again meanwhile (A8).
func foldResets(f batch.Fact, e *events.AreasReset) error {
	level := editResets(f.World, f.Level, e.Began)
	for _, reset := range e.Areas {
		cow.Set(&level.Reset, f.World.Owner, world.AreaID{Level: reset.Level, Name: reset.Name}, struct{}{})
		if area := level.Area(reset.Name); reset.Level == "" && area.Mark != 0 && area.Mark == reset.Mark {
			area.Mark = 0
			if !e.OfPart {
				area.Asked = e.Began
			}
			f.World.SetArea(f.Level, reset.Name, area)
		}
	}
	return nil
}

func editResets(w *world.World, name string, began uint64) *world.Level {
	level := w.EditLevel(name)
	if level.ResetIn != began {
		level.Reset, level.ResetIn = cow.Map[world.AreaID, struct{}]{}, began
	}
	return level
}

// closeBuild decides a level_built.
func closeBuild(b *batch.Batch, e *events.LevelBuilt) error {
	if !isOldestBuild(b, e.Began) {
		return nil
	}
	level := b.World.Level(b.Event.Level)
	e.EndedComponents = slices.DeleteFunc(e.EndedComponents, func(ended *events.ComponentRemoved) bool {
		// Play may have put something into it since the compactor looked.
		return !slices.ContainsFunc(level.TableIDs(ended.Actor, ended.Component), func(id world.TableID) bool { return level.Tables.At(id).Len() == 0 })
	})
	return b.Keep()
}

// foldBuilt folds a level_built.
func foldBuilt(f batch.Fact, e *events.LevelBuilt) error {
	level := editResets(f.World, f.Level, e.Began)
	for _, ended := range e.EndedComponents {
		for _, id := range level.TableIDs(ended.Actor, ended.Component) {
			if level.Tables.At(id).Len() == 0 {
				f.World.SetTable(f.Level, id, nil)
			}
		}
	}
	if level.Builds = level.Builds[min(1, len(level.Builds)):]; len(level.Builds) == 0 {
		level.Builds = nil
	}
	level.Lingering = cow.Map[world.AreaID, *world.Area]{}
	if e.CollectionsReset {
		resetCollections(f.World, f.Level, e.Began)
	}
	return nil
}

// resetCollections leaves the values that play has set since the build began.
func resetCollections(w *world.World, level string, began uint64) {
	for _, id := range w.Level(level).Collections.Keys() {
		if w.Level(level).Collections.At(id).Seq < began {
			w.SetCollectionValue(level, id, world.CollectionValue{})
		}
	}
}
