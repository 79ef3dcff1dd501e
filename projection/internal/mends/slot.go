package mends

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/slots"
	"github.com/coppice/coppice/projection/internal/updates"
)

func init() {
	batch.Register(kinds.SlotMended, batch.Rule[*events.SlotMended]{Decide: mendSlot, Fold: foldSlotMend})
}

// slotMend is a slot_mended that is being decided.
type slotMend struct {
	*events.SlotMended
	b *batch.Batch
	// today is the present and saved the state that was saved, both frozen.
	today, saved *world.World
	// earlier are the patches that the slot has already, and shown is its state with those, as support sees it.
	earlier []*events.SlotPatch
	shown   *world.World
}

// mendSlot decides a slot_mended.
func mendSlot(b *batch.Batch, e *events.SlotMended) error {
	slot := slots.Find(b, e.Slot, e.Memory)
	if slot == nil {
		return nil
	}
	if written := max(slot.Seq, slot.MendedSeq); e.PreviewedSeq != 0 && written > e.PreviewedSeq {
		return b.Skip(events.ChangedSincePreview,
			"slot %q was saved or mended at seq %d, after the preview; preview again", e.Slot, written)
	}
	saved, err := b.Source.StateAt(slot.Seq)
	if err != nil {
		return err
	}
	m := &slotMend{SlotMended: e, b: b, today: b.World.Freeze(), saved: saved, earlier: slot.Patches}
	m.shown, err = updates.UnderToday(m.today, saved, m.earlier)
	if err != nil {
		return err
	}
	e.Patches, err = m.patches()
	if err != nil || len(e.Patches) == 0 || !m.hasRoom() {
		return err
	}
	after, err := updates.UnderToday(m.today, saved, slices.Concat(m.earlier, e.Patches))
	if err != nil {
		return err
	}
	e.Counts = after.Counts.Listed()
	e.SavedSeq = slot.Seq
	e.Expect = nil
	e.PreviewedSeq = 0
	return b.Keep()
}

// patches returns none, with the issue given, if the mend can't be made.
func (m *slotMend) patches() ([]*events.SlotPatch, error) {
	if m.Component != "" {
		return m.patchInstance()
	}
	now, err := m.shown.ValuesOf(m.Level, m.Actor, m.OfPlayer)
	switch {
	case err != nil:
		return nil, err
	case !m.Drop:
		m.Before = earlierValues(now, m.Values)
		return m.patchValues()
	case !m.meets(now):
		return nil, nil
	case m.OfPlayer == "":
		return m.dropActor()
	case m.shown.Players.Has(world.Name(m.OfPlayer)):
		return []*events.SlotPatch{{Player: m.OfPlayer, Drop: true}}, nil
	default:
		return nil, m.skipUnrecorded()
	}
}

// meets reports whether the record has the values that the mend expects, and gives the issue if not.
func (m *slotMend) meets(now world.Values) bool {
	return m.b.Resolve(batch.Sums{Values: &m.Values, Expect: &m.Expect}, "the record in slot "+m.Slot, now)
}

func (m *slotMend) skipUnrecorded() error {
	return m.b.Skip(events.NothingRecorded, "slot %q holds no such record; "+
		"`coppice show --slot` lists those that it has, under the names and places to give", m.Slot)
}

// hasRoom reports whether the slot and the world can keep the mend's patches, and gives the issue if not.
func (m *slotMend) hasRoom() bool {
	more := world.PatchBytes(m.Patches)
	const format = "the mends of %s would pass %d bytes; load a mended slot and save over it, which ends its mends"
	switch {
	case world.PatchBytes(m.earlier)+more > events.MaxSlotMendBytes:
		_ = m.b.Skip(events.TooManyMends, format, "this slot", events.MaxSlotMendBytes)
	case m.today.MendBytes()+more*len(mendedTogether(m.today, m.SlotMended)) > events.MaxWorldMendBytes:
		_ = m.b.Skip(events.TooManyMends, format, "the world's slots", events.MaxWorldMendBytes)
	default:
		return true
	}
	return false
}

// mendedTogether lists, by whether it is a memory slot, the slot that a mend names and any other of the same save (T2).
func mendedTogether(w *world.World, e *events.SlotMended) []bool {
	name := world.Name(e.Slot)
	if w.Slots.At(name).GetSeq() == w.MemorySlots.At(name).GetSeq() {
		return []bool{false, true}
	}
	return []bool{e.Memory}
}

// foldSlotMend folds a slot_mended.
func foldSlotMend(f batch.Fact, e *events.SlotMended) error {
	w := f.World
	slot := proto.CloneOf(w.SlotsOf(e.Memory).At(world.Name(e.Slot)))
	slot.Mends++
	slot.MendedSeq = w.Seq
	slot.Patches = append(slot.Patches, e.Patches...)
	slot.Counts = e.Counts
	for _, memory := range mendedTogether(w, e) {
		cow.Set(w.SlotsOf(memory), w.Owner, world.Name(e.Slot), slot)
	}
	return nil
}
