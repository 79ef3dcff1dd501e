package records

import (
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// shards are a world's writers: their sessions, the levels that they are in, and their pawns inside triggers.
type shards struct {
	notShown
	notRestored
}

func (shards) owns() []string { return []string{"Shards", "Leases", "Present", "Inside"} }

// fork has no shard, but remembers which levels were away, so that the next entry is a return.
func (shards) fork(to, from *world.World) {
	for level := range from.Levels.All() {
		if from.IsAway(string(level)) {
			cow.Set(&to.Present, to.Owner, level, world.Presence{})
		}
	}
}

func (shards) write(from *world.World, into *stored.Snapshot) {
	for name, s := range from.Shards.All() {
		into.Shards = append(into.Shards, &stored.Shard{
			Name: string(name), Epoch: s.Epoch, Session: s.Session, Dedicated: s.Dedicated, Barred: s.Barred,
			Lease: s.Lease, LeaseBegan: from.Leases.At(name),
		})
	}
	for level, p := range from.Present.All() {
		into.Present = append(into.Present, &stored.Presence{Level: string(level), Shards: p.Shards, Ousted: p.Ousted})
	}
	for id, pawn := range from.Inside.All() {
		into.Inside = append(into.Inside, &stored.Inside{
			Level: id.Level, Trigger: id.Trigger, Pawn: id.Pawn, Namesake: id.Of != "",
			Shard: pawn.Shard, Player: pawn.Player, Shapes: pawn.Shapes, Players: pawn.Players,
		})
	}
}

func (shards) read(r *Reader, from *stored.Snapshot) error {
	w := r.World
	for _, s := range from.Shards {
		shard := world.Shard{Epoch: s.Epoch, Session: s.Session, Dedicated: s.Dedicated, Barred: s.Barred, Lease: s.Lease}
		cow.Set(&w.Shards, w.Owner, world.Name(s.Name), shard)
		if s.LeaseBegan != 0 {
			cow.Set(&w.Leases, w.Owner, world.Name(s.Name), s.LeaseBegan)
		}
	}
	for _, p := range from.Present {
		cow.Set(&w.Present, w.Owner, world.Name(p.Level), world.Presence{Shards: p.Shards, Ousted: p.Ousted})
	}
	for _, i := range from.Inside {
		id := world.PawnID{Level: i.Level, Trigger: i.Trigger, Pawn: i.Pawn}
		if i.Namesake {
			id.Of = i.Shard
		}
		cow.Set(&w.Inside, w.Owner, id, world.Pawn{Shard: i.Shard, Player: i.Player, Shapes: i.Shapes, Players: i.Players})
	}
	return nil
}

// rename keeps shards in a level that an update renames under them. All leave before any arrive, so that names can swap.
func (shards) rename(w *world.World, r renames) {
	before := w.Freeze()
	for name := range before.Present.All() {
		if r.level(string(name)) != string(name) {
			cow.Delete(&w.Present, w.Owner, name)
		}
	}
	for name, presence := range before.Present.All() {
		to := world.Name(r.level(string(name)))
		if to == name {
			continue
		}
		both := slices.Concat(presence.Shards, w.Present.At(to).Shards)
		slices.Sort(both)
		presence.Shards = slices.Compact(both)
		cow.Set(&w.Present, w.Owner, to, presence)
	}
}

// reset takes the pawns out of their triggers. The shards stay in their levels, and load them again.
func (shards) reset(w *world.World, _ EpochEnd) { w.Inside = cow.Map[world.PawnID, world.Pawn]{} }
