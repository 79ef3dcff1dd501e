package projection

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/support"
)

// fence refuses a batch from a writer that has missed something.
func fence(w *world.World, batch *events.Batch) *events.Error {
	shard := w.Shards.At(world.Name(batch.Shard))
	switch {
	case batch.Session != nil && *batch.Session != shard.Session:
		return events.Errorf(events.StaleSession, "session %d is not the latest start of shard %s: another process has its name; stop this one", *batch.Session, batch.Shard)
	case batch.Epoch != nil && *batch.Epoch != w.Epoch:
		return staleEpoch(w, *batch.Epoch)
	case batch.Epoch == nil && shard.Epoch != 0 && shard.Epoch != w.Epoch && !startsAfresh(batch.Events[0]):
		return staleEpoch(w, shard.Epoch)
	case batch.Design != "" && design.ParseHash(batch.Design) != w.Manifest.Hash():
		return designMismatch(w)
	case batch.Events[0].Verb() == "support":
		return support.Refuse(w, batch)
	default:
		return nil
	}
}

// startsAfresh tells the events that rest on no earlier state: they are how a
// shard that names no epoch catches up with a new one.
func startsAfresh(event *events.Event) bool {
	return event.Verb() != "append" || event.GetLevelEntered() != nil || event.GetShardStarted() != nil
}

func staleEpoch(w *world.World, epoch uint64) *events.Error {
	return events.Errorf(events.StaleEpoch, "the world is in epoch %d, not %d: its state was replaced; enter and load the level again", w.Epoch, epoch)
}

func designMismatch(w *world.World) *events.Error {
	return events.Errorf(events.DesignMismatch, "the world's manifest is %s; bind this build's, or run the build that matches",
		cmp.Or(w.Manifest.Hash().String(), "not set"))
}
