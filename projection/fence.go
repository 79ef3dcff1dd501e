package projection

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

// fence refuses a batch from a writer that has missed something.
func fence(w *world.World, sent *events.Batch) *events.Error {
	shard := w.Shards.At(world.Name(sent.Shard))
	switch {
	case sent.Session != nil && !w.AcceptsSession(sent.Shard, *sent.Session):
		return events.Errorf(events.StaleSession, "session %d is not the latest start of shard %s: another process has its name; stop this one", *sent.Session, sent.Shard)
	case sent.Epoch != nil && *sent.Epoch != w.Epoch:
		return staleEpoch(w, *sent.Epoch)
	case sent.Epoch == nil && shard.Epoch != 0 && shard.Epoch != w.Epoch && !startsAfresh(sent.Events[0]):
		return staleEpoch(w, shard.Epoch)
	case sent.Design != "" && design.ParseHash(sent.Design) != w.Manifest.Hash():
		return designMismatch(w)
	case sent.Events[0].Verb() != "append":
		return refusalByRule(w, sent)
	default:
		return nil
	}
}

// refusalByRule returns the first refusal that the rule of one of a batch's events has.
func refusalByRule(w *world.World, sent *events.Batch) *events.Error {
	for i, event := range sent.Events {
		refuse := batch.RuleOf(kinds.Of(event)).Refuse
		if refuse == nil {
			continue
		}
		if refusal := refuse(w, i, event); refusal != nil {
			refusal.Index = new(uint32(i))
			return refusal
		}
	}
	return nil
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
