package levels

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// Entered folds a level_entered. The first shard in builds the level (L1).
func Entered(w *world.World, shard, name string, e *events.LevelEntered) {
	presence, enteredBefore := w.Present.Get(world.Name(name))
	if len(presence.Shards) == 0 {
		build := world.Build{Kind: world.Resumed}
		switch level := w.Level(name); {
		case level.Left != nil:
			build.Kind, build.Left = world.Return, level.Left.Clocks
		case level.AfterLoad || !enteredBefore:
			build.Kind = world.Fresh
		}
		Owe(w, name, build)
	}
	if e.Takeover {
		presence.Shards = nil
	}
	if i, in := slices.BinarySearch(presence.Shards, shard); !in {
		presence.Shards = slices.Insert(slices.Clip(presence.Shards), i, shard)
	}
	w.Present.Set(w.Owner, world.Name(name), presence)
}

// Leave decides a level_left.
func Leave(t *turn.Turn) error {
	shards := t.World.Present.At(world.Name(t.Event.Level)).Shards
	if !slices.Contains(shards, t.Shard) {
		return t.Skip(events.NotInLevel, "shard %s is not in %s; leave a level under the name that entered it", t.Shard, t.Event.Level)
	}
	if len(shards) == 1 {
		TimeRemovals(t)
	}
	return t.Keep()
}

// Left folds a level_left. The last shard out ends the visit.
func Left(w *world.World, shard, name string) {
	if putOut(w, shard, name); !w.IsOccupied(name) {
		w.EditLevel(name).Left = &world.Leave{Clocks: w.Clocks, Readings: w.Readings}
	}
}

// Started folds a shard_started: the shard's earlier run is in no level, and no visit has ended.
func Started(w *world.World, shard string) {
	for _, level := range w.Present.Keys() {
		putOut(w, shard, string(level))
	}
	w.Shards.Delete(w.Owner, world.Name(shard))
}

func putOut(w *world.World, shard, level string) {
	presence := w.Present.At(world.Name(level))
	if i, in := slices.BinarySearch(presence.Shards, shard); in {
		presence.Shards = slices.Concat(presence.Shards[:i], presence.Shards[i+1:])
		w.Present.Set(w.Owner, world.Name(level), presence)
	}
}
