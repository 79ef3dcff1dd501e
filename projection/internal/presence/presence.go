// Package presence decides and folds shards' coming and going (L1, L2).
package presence

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/slots"
)

func init() {
	batch.Register(kinds.ShardStarted, batch.Rule[*events.ShardStarted]{Decide: start, Fold: foldStart})
	batch.Register(kinds.LevelEntered, batch.Rule[*events.LevelEntered]{Decide: enter, Fold: foldEntry})
	batch.Register(kinds.LevelLeft, batch.Rule[*events.LevelLeft]{Decide: leave, Fold: foldLeave})
	batch.Register(kinds.ShardEvicted, batch.Rule[*events.ShardEvicted]{Decide: evict, Fold: foldEviction})
}

// HasAuthority reports whether the shard may write to the event's level, and gives the issue if not (L2).
func HasAuthority(b *batch.Batch) bool {
	ousted := slices.Contains(b.World.Present.At(world.Name(b.Event.Level)).Ousted, b.Shard) &&
		b.Event.GetLevelEntered() == nil && b.Event.Verb() == "append" && b.Event.ConcernsOneLevel()
	if ousted {
		_ = b.Skip(events.NotAuthority, "shard %s was put out of %s; stop running the level, or enter and load it again", b.Shard, b.Event.Level)
	}
	return !ousted
}

// keepAndLiftBlocks logs an event that may put some shards out. Those that it leaves in no level lose their save blocks (V4).
func keepAndLiftBlocks(b *batch.Batch, shards ...string) error {
	if err := b.Keep(); err != nil {
		return err
	}
	return slots.LiftBlocksOf(b, shards...)
}

// enter decides a level_entered, which may take the level over from the shards that are in it.
func enter(b *batch.Batch, e *events.LevelEntered) error {
	shards := b.World.Present.At(world.Name(b.Event.Level)).Shards
	for _, other := range shards {
		if e.Takeover && other != b.Shard && len(b.World.LevelsOf(other)) == 1 {
			e.Barred = append(e.Barred, other)
		}
	}
	if e.Takeover {
		err := levels.TimeEndedRuns(b, func(level, shard string) bool {
			return level == b.Event.Level && shard != b.Shard || slices.Contains(e.Barred, shard)
		})
		if err != nil {
			return err
		}
	}
	e.KeepsFired = levels.GoesOnWithFirings(b.World, b.Event.Level, e.By)
	return keepAndLiftBlocks(b, shards...)
}

// foldEntry folds a level_entered. The first shard in builds the level (L1).
func foldEntry(f batch.Fact, e *events.LevelEntered) error {
	if !f.World.IsOccupied(f.Level) {
		previous := f.World.Level(f.Level).LastBuild
		if err := levels.BeginVisit(f.World, f.Level, e.By); err != nil {
			return err
		}
		if e.KeepsFired {
			levels.KeepFirings(f.World, f.Level, previous)
		}
	}
	setBarred(f.World, f.Writer, false)
	for _, other := range e.Barred {
		setBarred(f.World, other, true)
	}
	for _, other := range f.World.Present.At(world.Name(f.Level)).Shards {
		if e.Takeover && other != f.Writer {
			putOut(f.World, other, f.Level, true)
		}
	}
	presence := f.World.Present.At(world.Name(f.Level))
	cow.Set(&f.World.Present, f.World.Owner, world.Name(f.Level), world.Presence{Shards: with(presence.Shards, f.Writer), Ousted: without(presence.Ousted, f.Writer)})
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

// leave decides a level_left.
func leave(b *batch.Batch, _ *events.LevelLeft) error {
	shards := b.World.Present.At(world.Name(b.Event.Level)).Shards
	if !slices.Contains(shards, b.Shard) {
		return b.Skip(events.NotInLevel, "shard %s is not in %s; leave a level under the name that entered it", b.Shard, b.Event.Level)
	}
	if len(shards) == 1 {
		levels.TimeRemovals(b, b.Event)
	}
	return keepAndLiftBlocks(b, b.Shard)
}

// foldLeave folds a level_left. The last shard out ends the visit.
func foldLeave(f batch.Fact, _ *events.LevelLeft) error {
	putOut(f.World, f.Writer, f.Level, false)
	endVisitIfEmpty(f.World, f.Level)
	return nil
}

func endVisitIfEmpty(w *world.World, level string) {
	if !w.IsOccupied(level) {
		w.EditLevel(level).Left = &world.Leave{Clocks: w.Clocks, Readings: w.Readings}
	}
}

// start decides a shard_started. Its seq names the new session.
func start(b *batch.Batch, _ *events.ShardStarted) error {
	if err := timeRemovalsOf(b, b.Shard); err != nil {
		return err
	}
	b.Receipt.Session = b.World.Seq + 1
	return keepAndLiftBlocks(b, b.Shard)
}

// timeRemovalsOf times what a shard that is gone has left untimed (G4). Where it was the last one in a
// level, that goes for those who left before it too, since its own leaving would have timed theirs.
func timeRemovalsOf(b *batch.Batch, gone string) error {
	return levels.TimeEndedRuns(b, func(level, shard string) bool {
		return shard == gone || slices.Equal(b.World.Present.At(world.Name(level)).Shards, []string{gone})
	})
}

// foldStart folds a shard_started: the shard's earlier run is fenced and in no level, and no visit has ended (L2).
func foldStart(f batch.Fact, e *events.ShardStarted) error {
	for _, level := range f.World.LevelsOf(f.Writer) {
		putOut(f.World, f.Writer, level, false)
	}
	run := world.Shard{Session: f.World.Seq, Dedicated: e.Dedicated, Lease: e.Lease}
	cow.Set(&f.World.Shards, f.World.Owner, world.Name(f.Writer), run)
	resetLease(f.World, f.Writer)
	return nil
}

// evict decides a shard_evicted.
func evict(b *batch.Batch, e *events.ShardEvicted) error {
	blocks := slices.ContainsFunc(b.World.Blocks, func(block *events.SaveBlock) bool { return block.Shard == e.Shard })
	_, leased := b.World.Leases.Get(world.Name(e.Shard))
	if !blocks && !leased && len(b.World.LevelsOf(e.Shard)) == 0 {
		return b.Skip(events.ShardNotFound, "shard %q is in no level and has no save block; check its name in `coppice log`", e.Shard)
	}
	if err := timeRemovalsOf(b, e.Shard); err != nil {
		return err
	}
	e.Barred = true
	return keepAndLiftBlocks(b, e.Shard)
}

// foldEviction folds a shard_evicted. Should the shard be alive after all, it has no authority until it enters again.
func foldEviction(f batch.Fact, e *events.ShardEvicted) error {
	for _, level := range f.World.LevelsOf(e.Shard) {
		putOut(f.World, e.Shard, level, true)
		if e.EndsVisits {
			endVisitIfEmpty(f.World, level)
		}
	}
	if e.Barred {
		setBarred(f.World, e.Shard, true)
	}
	return nil
}

func setBarred(w *world.World, name string, barred bool) {
	shard := w.Shards.At(world.Name(name))
	if shard.Barred != barred {
		shard.Barred = barred
		cow.Set(&w.Shards, w.Owner, world.Name(name), shard)
		resetLease(w, name)
	}
}

func putOut(w *world.World, shard, level string, ousted bool) {
	presence := w.Present.At(world.Name(level))
	if presence.Shards = without(presence.Shards, shard); ousted {
		presence.Ousted = with(presence.Ousted, shard)
	}
	cow.Set(&w.Present, w.Owner, world.Name(level), presence)
	w.ForgetPawns(level, "", shard)
}
