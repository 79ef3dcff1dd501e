package slots

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/levels"
)

func init() {
	batch.Register(kinds.CheckpointRequested, batch.Rule[*events.CheckpointRequested]{
		Decide: requestCheckpoint,
	})
	batch.Register(kinds.AutosaveRequested, batch.Rule[*events.AutosaveRequested]{Decide: requestAutosave})
	batch.Register(kinds.AutosaveEnabled, batch.Rule[*events.AutosaveEnabled]{
		Decide: batch.AsSent[*events.AutosaveEnabled],
		Fold:   foldAutosaveSwitch,
	})
}

const checkpointSlot = "checkpoint"

// objection is why a save that was asked for isn't made.
type objection struct{ code, message string }

func requestCheckpoint(b *batch.Batch, e *events.CheckpointRequested) error {
	return ask(b, &events.WaitingSave{Kind: events.SlotKind_checkpoint, Checkpoint: e.Checkpoint, Location: e.Location})
}

func requestAutosave(b *batch.Batch, e *events.AutosaveRequested) error {
	return ask(b, &events.WaitingSave{
		Kind: events.SlotKind_autosave, Level: b.Event.Level, Reason: e.Reason, IgnoreGap: e.IgnoreGap,
	})
}

func foldAutosaveSwitch(f batch.Fact, e *events.AutosaveEnabled) error {
	f.World.AutosaveStopped = !e.GetEnabled()
	return nil
}

// ask decides a checkpoint_requested or an autosave_requested. The log holds what came of it.
func ask(b *batch.Batch, save *events.WaitingSave) error {
	no, err := object(b, save)
	if no != nil {
		return b.Skip(no.code, "%s", no.message)
	} else if err != nil {
		return err
	}
	return begin(b, save)
}

// Request makes, delays or drops the save of a trigger that has fired.
func Request(b *batch.Batch, save *events.WaitingSave) error {
	no, err := object(b, save)
	if no != nil {
		b.Warn(no.code, "%s", no.message)
	}
	if no != nil || err != nil {
		return err
	}
	return begin(b, save)
}

// CanCheckpoint reports whether a checkpoint would succeed, and warns if not (T3).
func CanCheckpoint(b *batch.Batch) bool {
	no := objectToCheckpoint(b.World)
	if no != nil {
		b.Warn(no.code, "%s", no.message)
	}
	return no == nil
}

func objectToCheckpoint(w *world.World) *objection {
	if hasRoom(w, checkpointSlot, false) && hasRoom(w, checkpointSlot, true) {
		return nil
	}
	return &objection{events.TooManySlots, fmt.Sprintf(tooManySlots, events.MaxSlots)}
}

// object applies T4.
func object(b *batch.Batch, save *events.WaitingSave) (*objection, error) {
	w := b.World
	if save.Kind == events.SlotKind_checkpoint {
		return objectToCheckpoint(w), nil
	}
	mapName, err := w.Manifest.MapOf(save.Level)
	dropped := fmt.Sprintf("the autosave for %q is dropped: ", save.Reason)
	switch now := b.Now().Play; {
	case err != nil:
		return nil, err
	case w.AutosaveStopped:
		return &objection{events.AutosaveStopped, dropped + "autosave is stopped; start it with autosave_enabled"}, nil
	case !w.Rules.Autosaves(mapName):
		return &objection{events.AutosaveExcludedMap, dropped + mapName + " is in maps_without_autosave; use a checkpoint there"}, nil
	case !save.IgnoreGap && w.LastSave != nil && now-*w.LastSave < w.Rules.MinimumGap():
		return &objection{events.AutosaveTooSoon, dropped + fmt.Sprintf("the last save was %g s ago, and minimum_gap is %g; set ignore_gap if it must happen",
			now-*w.LastSave, w.Rules.MinimumGap())}, nil
	case !hasRoom(w, nextAutosaveSlot(w), false):
		return &objection{events.TooManySlots, dropped + fmt.Sprintf(tooManySlots, events.MaxSlots)}, nil
	default:
		return nil, nil
	}
}

// nextAutosaveSlot returns the first that is empty, or else the oldest.
func nextAutosaveSlot(w *world.World) string {
	next := ""
	seq := func(name string) uint64 { return w.Slots.At(world.Name(name)).GetSeq() }
	for n := range w.Rules.AutosaveSlots() {
		if name := fmt.Sprint("autosave_", n+1); next == "" || seq(name) < seq(next) {
			next = name
		}
	}
	return next
}

// begin notes the map now, since that is the one which the save's location speaks of, however long it waits.
func begin(b *batch.Batch, save *events.WaitingSave) (err error) {
	save.Map, err = mapInPlay(b)
	if err != nil {
		return err
	}
	return saveOrWait(b, save)
}

func saveOrWait(b *batch.Batch, save *events.WaitingSave) error {
	fact := b.Derive()
	if len(b.World.Blocks) > 0 {
		inherit(b.World, save)
		kinds.SaveDelayed.In(fact, save)
		return b.Log(fact)
	}
	saved := &events.SlotSaved{
		Slot: checkpointSlot, Kind: save.Kind, Map: save.Map,
		Checkpoint: save.Checkpoint, Location: save.Location, Reason: save.Reason,
	}
	if save.Kind == events.SlotKind_autosave {
		saved.Slot = nextAutosaveSlot(b.World)
	}
	kinds.SlotSaved.In(fact, saved)
	levels.TimeRemovals(b, fact)
	return b.Log(fact)
}
