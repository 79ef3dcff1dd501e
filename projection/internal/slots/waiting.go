package slots

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

// maxReplaced bounds the triggers that a waiting checkpoint remembers, since each save_delayed repeats them.
const maxReplaced = 64

// inherit gives a save what must not be lost of the waiting one that it replaces (V4).
func inherit(w *world.World, save *events.WaitingSave) {
	if save.Kind == events.SlotKind_autosave {
		save.IgnoreGap = save.IgnoreGap || w.WaitingAutosave.GetIgnoreGap()
		return
	}
	var replaced []*events.TriggerName
	for _, name := range w.WaitingTriggers() {
		if name.Level != save.Level || name.Trigger != save.Trigger {
			replaced = append(replaced, name)
		}
	}
	save.Replaced = slices.Clip(replaced[max(0, len(replaced)-maxReplaced):])
}

// drop gives up a save that waited. A checkpoint's triggers may then try again (T3).
func drop(b *batch.Batch, save *events.WaitingSave) error {
	var triggers []*events.TriggerName
	if save.Kind == events.SlotKind_checkpoint {
		triggers = b.World.WaitingTriggers()
	}
	if err := b.Log(kinds.SaveDropped.New(save)); err != nil {
		return err
	}
	return Rearm(b, triggers)
}

// Rearm lets the triggers of a checkpoint that was never made fire again (T3).
func Rearm(b *batch.Batch, triggers []*events.TriggerName) error {
	for _, name := range triggers {
		if !b.World.Level(name.Level).Trigger(name.Trigger).Fired {
			continue
		}
		fact := kinds.TriggerRearmed.New(&events.TriggerRearmed{Trigger: name.Trigger})
		fact.Level = name.Level
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}
