package levels

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// HasAuthority reports whether the shard may write to the event's level, and gives the issue if not (L2).
func HasAuthority(b *batch.Batch) bool {
	ousted := slices.Contains(b.World.Present.At(world.Name(b.Event.Level)).Ousted, b.Shard) &&
		b.Event.GetLevelEntered() == nil && b.Event.Verb() == "append" && b.Event.ConcernsOneLevel()
	if ousted {
		_ = b.Skip(events.NotAuthority, "shard %s was put out of %s; stop running the level, or enter and load it again", b.Shard, b.Event.Level)
	}
	return !ousted
}

// Entered folds a level_entered. The first shard in builds the level (L1).
func Entered(w *world.World, shard, level string, e *events.LevelEntered) error {
	if !w.IsOccupied(level) {
		if err := beginVisit(w, level, e.By); err != nil {
			return err
		}
	}
	for _, other := range w.Present.At(world.Name(level)).Shards {
		if e.Takeover && other != shard {
			putOut(w, other, level, true)
		}
	}
	presence := w.Present.At(world.Name(level))
	w.Present.Set(w.Owner, world.Name(level), world.Presence{Shards: with(presence.Shards, shard), Ousted: without(presence.Ousted, shard)})
	return nil
}

func with(sorted []string, name string) []string {
	if i, in := slices.BinarySearch(sorted, name); !in {
		return slices.Insert(slices.Clip(sorted), i, name)
	}
	return sorted
}

func without(sorted []string, name string) []string {
	if i, in := slices.BinarySearch(sorted, name); in {
		return slices.Concat(sorted[:i], sorted[i+1:])
	}
	return sorted
}

// Leave decides a level_left.
func Leave(b *batch.Batch) error {
	shards := b.World.Present.At(world.Name(b.Event.Level)).Shards
	if !slices.Contains(shards, b.Shard) {
		return b.Skip(events.NotInLevel, "shard %s is not in %s; leave a level under the name that entered it", b.Shard, b.Event.Level)
	}
	if len(shards) == 1 {
		TimeRemovals(b, b.Event)
	}
	return b.Keep()
}

// Left folds a level_left. The last shard out ends the visit.
func Left(w *world.World, shard, level string) {
	if putOut(w, shard, level, false); !w.IsOccupied(level) {
		w.EditLevel(level).Left = &world.Leave{Clocks: w.Clocks, Readings: w.Readings}
	}
}

// Started folds a shard_started: the shard's earlier run is fenced and in no level, and no visit has ended (L2).
func Started(w *world.World, shard string, e *events.ShardStarted) {
	for _, level := range w.LevelsOf(shard) {
		putOut(w, shard, level, false)
	}
	w.Shards.Set(w.Owner, world.Name(shard), world.Shard{Session: w.Seq, Dedicated: e.Dedicated})
}

// Evict decides a shard_evicted.
func Evict(b *batch.Batch, e *events.ShardEvicted) error {
	blocks := slices.ContainsFunc(b.World.Blocks, func(block *events.SaveBlock) bool { return block.Shard == e.Shard })
	if !blocks && len(b.World.LevelsOf(e.Shard)) == 0 {
		return b.Skip(events.ShardNotFound, "shard %q is in no level and has no save block; check its name in `coppice log`", e.Shard)
	}
	return b.Keep()
}

// Evicted folds a shard_evicted. Should the shard be alive after all, it has no authority until it enters again.
func Evicted(w *world.World, e *events.ShardEvicted) {
	for _, level := range w.LevelsOf(e.Shard) {
		putOut(w, e.Shard, level, true)
	}
}

func putOut(w *world.World, shard, level string, ousted bool) {
	presence := w.Present.At(world.Name(level))
	if presence.Shards = without(presence.Shards, shard); ousted {
		presence.Ousted = with(presence.Ousted, shard)
	}
	w.Present.Set(w.Owner, world.Name(level), presence)
	w.ForgetPawns(level, "", shard)
}
