package events

import (
	"cmp"
	"unicode/utf8"
)

func (x *CheckpointRequested) check() *fault { return checkCheckpointName(x.Checkpoint) }

func checkCheckpointName(name string) *fault {
	if n := utf8.RuneCountInString(name); n > maxCheckpointName {
		return faultf("checkpoint", "has %d characters; a checkpoint's name has at most %d, and a trigger that gives none lends its own", n, maxCheckpointName)
	}
	return nil
}

func (x *Trigger) check() *fault {
	if x.GetAction() == TriggerAction_unspecified && x.GetPreset() == TriggerPreset_unspecified {
		return faultf("action", "is missing: use checkpoint, autosave, open_slot_screen or automatic, or give a preset")
	}
	checkpoint := x.Checkpoint
	if x.mayCheckpoint() {
		checkpoint = cmp.Or(checkpoint, x.Name)
	}
	return cmp.Or(
		checkName("name", x.Name),
		checkCheckpointName(checkpoint),
		checkRange("cooldown", x.Cooldown, 0, maxResetAfter).known(BadDuration),
		checkSize("radius", x.GetRadius()),
		checkShapes(x.Shapes),
		checkFollowing(x),
	)
}

func (x *Trigger) mayCheckpoint() bool {
	if x.Action == TriggerAction_unspecified {
		return x.Preset != TriggerPreset_autosave_volume
	}
	return x.Action == TriggerAction_checkpoint || x.Action == TriggerAction_automatic
}

func (x *TriggerTouched) checkWithin(event *Event) *fault {
	if event.GetTriggerUsed() != nil { // A use leaves nobody inside, so it needs no pawn.
		return nil
	}
	return checkName("pawn", x.Pawn)
}
