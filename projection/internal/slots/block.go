package slots

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.SaveBlocked, batch.Rule[*events.SaveBlock]{Decide: setBlock, Fold: foldBlocked})
	batch.Register(kinds.SaveUnblocked, batch.Rule[*events.SaveBlock]{Decide: liftBlock, Fold: foldUnblocked})
	batch.Register(kinds.SaveDelayed, batch.Rule[*events.WaitingSave]{Fold: foldDelayed})
	batch.Register(kinds.SaveDropped, batch.Rule[*events.WaitingSave]{Fold: foldDropped})
}

func sameBlock(a *events.SaveBlock) func(*events.SaveBlock) bool {
	return func(b *events.SaveBlock) bool { return a.Name == b.Name && a.Shard == b.Shard }
}

// setBlock decides a save_blocked (V4). Setting a block that stands changes nothing.
func setBlock(b *batch.Batch, e *events.SaveBlock) error {
	e.Shard = b.Shard
	switch {
	case b.World.Shards.At(world.Name(b.Shard)).Barred:
		// The shard may be gone for good, and then nobody would lift the block.
		return b.Skip(events.NotAuthority,
			"shard %s was put out of its last level, and may block no save; enter and load a level first", b.Shard)
	case slices.ContainsFunc(b.World.Blocks, sameBlock(e)):
		return nil
	case len(b.World.Blocks) >= events.MaxSaveBlocks:
		return b.Skip(events.TooManyBlocks, "%d save blocks stand; lift those that are over, or share a name", events.MaxSaveBlocks)
	default:
		return b.Keep()
	}
}

// foldBlocked folds a save_blocked.
func foldBlocked(f batch.Fact, e *events.SaveBlock) error {
	f.World.Blocks = append(slices.Clip(f.World.Blocks), e)
	return nil
}

// liftBlock decides a save_unblocked.
func liftBlock(b *batch.Batch, e *events.SaveBlock) error {
	if e.Shard = b.Shard; !slices.ContainsFunc(b.World.Blocks, sameBlock(e)) {
		return b.Skip(events.BlockNotFound, "shard %s has no save block %q; each shard lifts its own, and loses them when it restarts", b.Shard, e.Name)
	}
	if err := b.Keep(); err != nil {
		return err
	}
	return makeWaiting(b)
}

// foldUnblocked folds a save_unblocked.
func foldUnblocked(f batch.Fact, e *events.SaveBlock) error {
	f.World.Blocks = slices.DeleteFunc(slices.Clone(f.World.Blocks), sameBlock(e))
	return nil
}

// LiftBlocksOf lifts the blocks of those of some shards that are now in no level.
func LiftBlocksOf(b *batch.Batch, shards ...string) error {
	for _, block := range b.World.Blocks {
		if !slices.Contains(shards, block.Shard) || len(b.World.LevelsOf(block.Shard)) > 0 {
			continue
		}
		if err := b.Log(kinds.SaveUnblocked.New(block)); err != nil {
			return err
		}
	}
	return makeWaiting(b)
}

// makeWaiting saves the state of the moment when the last block is lifted (T3).
func makeWaiting(b *batch.Batch) error {
	if len(b.World.Blocks) > 0 {
		return nil
	}
	for _, save := range b.World.Waiting() {
		no, err := object(b, save)
		if err == nil && no == nil {
			err = saveOrWait(b, save)
		} else if err == nil {
			b.Warn(no.code, "%s", no.message)
			err = drop(b, save)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func foldDelayed(f batch.Fact, e *events.WaitingSave) error {
	*f.World.WaitingOf(e.Kind) = e
	return nil
}

func foldDropped(f batch.Fact, e *events.WaitingSave) error {
	*f.World.WaitingOf(e.Kind) = nil
	return nil
}
