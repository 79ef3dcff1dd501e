package slots

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

func sameBlock(a *events.SaveBlock) func(*events.SaveBlock) bool {
	return func(b *events.SaveBlock) bool { return a.Name == b.Name && a.Shard == b.Shard }
}

// Block decides a save_blocked (V4). Setting a block that stands changes nothing.
func Block(t *turn.Turn, e *events.SaveBlock) error {
	switch e.Shard = t.Shard; {
	case slices.ContainsFunc(t.World.Blocks, sameBlock(e)):
		return nil
	case len(t.World.Blocks) >= events.MaxSaveBlocks:
		return t.Skip(events.TooManyBlocks, "%d save blocks stand; lift those that are over, or share a name", events.MaxSaveBlocks)
	default:
		return t.Keep()
	}
}

// Blocked folds a save_blocked.
func Blocked(w *world.World, e *events.SaveBlock) { w.Blocks = append(slices.Clip(w.Blocks), e) }

// Unblock decides a save_unblocked.
func Unblock(t *turn.Turn, e *events.SaveBlock) error {
	if e.Shard = t.Shard; !slices.ContainsFunc(t.World.Blocks, sameBlock(e)) {
		return t.Skip(events.BlockNotFound, "shard %s has no save block %q; each shard lifts its own, and loses them when it restarts", t.Shard, e.Name)
	}
	if err := t.Keep(); err != nil {
		return err
	}
	return makeWaiting(t)
}

// Unblocked folds a save_unblocked.
func Unblocked(w *world.World, e *events.SaveBlock) {
	w.Blocks = slices.DeleteFunc(slices.Clone(w.Blocks), sameBlock(e))
}

// LiftBlocksOf lifts the blocks of those of some shards that are now in no level.
func LiftBlocksOf(t *turn.Turn, shards ...string) error {
	for _, block := range t.World.Blocks {
		if !slices.Contains(shards, block.Shard) || len(t.World.LevelsOf(block.Shard)) > 0 {
			continue
		}
		if err := t.Log(&events.Event{Body: &events.Event_SaveUnblocked{SaveUnblocked: block}}); err != nil {
			return err
		}
	}
	return makeWaiting(t)
}

// makeWaiting saves the state of the moment when the last block is lifted (T3).
func makeWaiting(t *turn.Turn) error {
	if len(t.World.Blocks) > 0 {
		return nil
	}
	for _, save := range t.World.Waiting() {
		no, err := object(t, save)
		if err == nil && no == nil {
			err = saveOrWait(t, save)
		} else if err == nil {
			t.Warn(no.code, "%s", no.message)
			err = drop(t, save)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// drop gives up a save that waited. A checkpoint's trigger may then try again (T3).
func drop(t *turn.Turn, save *events.WaitingSave) error {
	err := t.Log(&events.Event{Body: &events.Event_SaveDropped{SaveDropped: save}})
	if err != nil || save.Kind != events.SlotKind_checkpoint || save.Trigger == "" {
		return err
	}
	return t.Log(&events.Event{Level: save.Level, Body: &events.Event_TriggerRearmed{TriggerRearmed: &events.TriggerRearmed{Trigger: save.Trigger}}})
}
