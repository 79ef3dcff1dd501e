package snapshot

import (
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// writeShards adds who is where.
func writeShards(w *world.World, h *stored.Snapshot) {
	for name, shard := range w.Shards.All() {
		h.Shards = append(h.Shards, &stored.Shard{Name: string(name), Epoch: shard.Epoch, Session: shard.Session, Dedicated: shard.Dedicated})
	}
	for level, presence := range w.Present.All() {
		h.Present = append(h.Present, &stored.Presence{Level: string(level), Shards: presence.Shards, Ousted: presence.Ousted})
	}
	for id, pawn := range w.Inside.All() {
		h.Inside = append(h.Inside, &stored.Inside{
			Level: id.Level, Trigger: id.Trigger, Pawn: id.Pawn, Shard: pawn.Shard, Player: pawn.Player, Shapes: pawn.Shapes, Players: pawn.Players,
		})
	}
	for name, arrival := range w.Arrivals.All() {
		h.Arrivals = append(h.Arrivals, &stored.Arrival{Map: string(name), Build: storedBuild(arrival)})
	}
}

func readShards(w *world.World, h *stored.Snapshot) {
	for _, s := range h.Shards {
		w.Shards.Set(w.Owner, world.Name(s.Name), world.Shard{Epoch: s.Epoch, Session: s.Session, Dedicated: s.Dedicated})
	}
	for _, p := range h.Present {
		w.Present.Set(w.Owner, world.Name(p.Level), world.Presence{Shards: p.Shards, Ousted: p.Ousted})
	}
	for _, i := range h.Inside {
		w.Inside.Set(w.Owner, world.PawnID{Level: i.Level, Trigger: i.Trigger, Pawn: i.Pawn},
			world.Pawn{Shard: i.Shard, Player: i.Player, Shapes: i.Shapes, Players: i.Players})
	}
	for _, a := range h.Arrivals {
		w.Arrivals.Set(w.Owner, world.Name(a.Map), build(a.Build))
	}
}

// writeSaves adds the slots, and what stands in the way of saving.
func writeSaves(w *world.World, h *stored.Snapshot) {
	for _, slot := range w.Slots.All() {
		h.Slots = append(h.Slots, slot)
	}
	for _, slot := range w.MemorySlots.All() {
		h.MemorySlots = append(h.MemorySlots, slot)
	}
	h.Blocks, h.Waiting, h.AutosaveStopped, h.LastSave = w.Blocks, w.Waiting(), w.AutosaveStopped, w.LastSave
	h.LastRollback = w.LastRollback
}

func readSaves(w *world.World, h *stored.Snapshot) {
	for _, slot := range h.Slots {
		w.Slots.Set(w.Owner, world.Name(slot.Slot), slot)
	}
	for _, slot := range h.MemorySlots {
		w.MemorySlots.Set(w.Owner, world.Name(slot.Slot), slot)
	}
	for _, save := range h.Waiting {
		*w.WaitingOf(save.Kind) = save
	}
	w.Blocks, w.AutosaveStopped, w.LastSave = h.Blocks, h.AutosaveStopped, h.LastSave
	w.LastRollback = h.LastRollback
}
