package records

import (
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
)

// forkSeq is the seq of a world_forked, and so of every record that the new world begins with.
const forkSeq = 1

// forkedOrigins is where the identities of a fork's added instances begin, beyond any seq to come.
const forkedOrigins = 1 << 62

// forking is a fork that is being made.
type forking struct {
	w *world.World
	// builds holds each level's LastBuild in the fork.
	builds map[string]uint64
	// lastOrigin is the identity that an added instance was last given.
	lastOrigin uint64
}

// Fork returns a frozen world's state as that of a new world at its first seq:
// every record was written then, and there are no slots or past updates. Nor are there shards,
// unless withShards asks for them, with their pawns, their save blocks and the saves that wait.
func Fork(from *world.World, withShards bool) (*world.World, error) {
	order, err := orderOf(from)
	if err != nil {
		return nil, err
	}
	f := &forking{w: world.New(), builds: order.builds, lastOrigin: forkedOrigins}
	f.w.Seq = forkSeq
	for _, kind := range worldKinds {
		kind.fork(f.w, from)
	}
	for name, level := range from.Levels.All() {
		for _, kind := range levelKinds {
			kind.fork(f, string(name), level)
		}
		f.w.MarkUnswept(string(name))
	}
	order.keepInAreas(f.w)
	if withShards {
		f.keepShards(from)
	} else {
		f.rearm(from)
	}
	// A seq within a batch may have a parent in its new level already, and the child not yet.
	return f.w, f.w.SettleAttachments()
}

// keepShards leaves out sessions, leases and epochs, which count in the other world.
func (f *forking) keepShards(from *world.World) {
	for name, shard := range from.Shards.All() {
		cow.Set(&f.w.Shards, f.w.Owner, name, world.Shard{Dedicated: shard.Dedicated, Barred: shard.Barred})
	}
	f.w.Present = from.Present
	f.w.Inside = from.Inside
	f.w.Blocks = from.Blocks
	f.w.WaitingCheckpoint = from.WaitingCheckpoint
	f.w.WaitingAutosave = from.WaitingAutosave
	f.w.AutosaveStopped = from.AutosaveStopped
}

// rearm lets the triggers fire again whose checkpoint stays behind unmade (T3).
func (f *forking) rearm(from *world.World) {
	for _, name := range from.WaitingTriggers() {
		record := f.w.Level(name.Level).Trigger(name.Trigger)
		if record.Fired {
			f.w.SetTrigger(name.Level, name.Trigger, record.Rearmed(forkSeq))
		}
	}
}
