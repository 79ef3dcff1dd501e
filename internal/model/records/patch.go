package records

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
)

// A slot is only a name for a seq, and the past can't change. So a mended slot keeps patches, which are applied to the
// saved state each time that it catches up with the present (V7).
//
// A patch is never renamed. It is applied at the point of the [Passage] at which its names hold, and its record then
// goes on through the later updates as any other does:
//
//	an instance's   at the start, under the key that was saved, since its later keys depend on the design of the day
//	any other       after the updates that preceded the mend, since an actor may have no record, or no design, before
//
// A patch needs no design, since those in between may be gone. Its record keeps its seq: a mend is no play, and must
// not hold off a reset. A load's fold applies patches, so what they do must never change.

// patch applies those of the passage's patches whose turn has come.
func (p *Passage) patch(w *world.World) error {
	var later []*events.SlotPatch
	for _, patch := range p.Patches {
		if int(patch.Updates) > p.passed {
			later = append(later, patch)
			continue
		}
		if err := applyPatch(w, patch, p.SavedSeq); err != nil {
			return err
		}
	}
	p.Patches = later
	return nil
}

func applyPatch(w *world.World, patch *events.SlotPatch, savedSeq uint64) error {
	switch {
	case patch.Player != "":
		return patchPlayer(w, patch, savedSeq)
	case patch.Area != "":
		w.SetArea(patch.Level, patch.Area, world.Area{})
	case patch.Trigger != "":
		w.SetTrigger(patch.Level, patch.Trigger, world.Trigger{})
	case patch.Component != "":
		patchInstance(w, patch)
	case patch.Drop:
		return dropActor(w, patch.Level, patch.Actor)
	default:
		patchActor(w, patch, savedSeq)
	}
	return nil
}

func patchPlayer(w *world.World, patch *events.SlotPatch, savedSeq uint64) error {
	if patch.Drop {
		w.SetPlayer(patch.Player, world.Player{})
		return nil
	}
	seq := savedSeq
	if old, has := w.Players.Get(world.Name(patch.Player)); has {
		seq = old.Seq
	}
	state := world.WithPlayerChange(w.PlayerState(patch.Player), &events.PlayerChanged{Values: patch.Values})
	record, err := world.NewPlayer(seq, state)
	w.SetPlayer(patch.Player, record)
	return err
}

func patchActor(w *world.World, patch *events.SlotPatch, savedSeq uint64) {
	record := &world.Actor{Seq: savedSeq, State: &events.ActorState{Actor: patch.Actor}}
	if old := w.Level(patch.Level).Actor(patch.Actor); old != nil {
		record = old.Clone()
	}
	record.State.Values = world.Values(record.State.Values).With(patch.Values)
	w.SetActor(patch.Level, patch.Actor, record)
}

// dropActor takes the instances of one that play brought into the level, and detaches its children (C3).
func dropActor(w *world.World, level, name string) error {
	isGone := w.Level(level).Actor(name).IsUndesigned()
	w.SetActor(level, name, nil)
	if !isGone {
		return nil
	}
	w.DropTablesOf(level, name, "")
	return w.DetachFrom(level, name)
}

func patchInstance(w *world.World, patch *events.SlotPatch) {
	id := world.TableID{Actor: patch.Actor, Component: patch.Component, Mesh: patch.Mesh}
	list := world.ListOf(patch.Added, patch.Unmatched)
	key := world.KeyOf(geom.At(patch.At), patch.Nth)
	record, has := w.Level(patch.Level).Tables.At(id).Records(list).Get(key)
	if !has {
		return
	}
	detail := record.Details()
	detail.Values = detail.Values.With(patch.Values)
	record.Detail = &detail
	isAsDesigned := list != world.Added && !record.Removed && !detail.Differs()
	w.EditTable(patch.Level, id, func(table *world.Table) {
		if patch.Drop || isAsDesigned {
			table.Drop(list, key)
		} else {
			table.Put(list, key, record)
		}
	})
}
