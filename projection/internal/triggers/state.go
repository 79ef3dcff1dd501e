package triggers

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/resetareas"
)

// find reports false, with the issue given, if the level has no such trigger.
func find(b *batch.Batch, name string) (trigger world.LiveTrigger, ok bool, err error) {
	if trigger, err = b.World.FindTrigger(b.Event.Level, name); err == nil && trigger.Given == nil {
		_ = b.Skip(events.TriggerNotFound, "%s has no trigger %q; check the name and the level, or place it first", b.Event.Level, name)
	}
	return trigger, trigger.Given != nil, err
}

// KeepIfExists decides an event about one trigger.
func KeepIfExists(b *batch.Batch, name string) error {
	if _, ok, err := find(b, name); !ok {
		return err
	}
	return b.Keep()
}

// Place decides a trigger_placed (T1).
func Place(b *batch.Batch, e *events.Trigger) error {
	if ok, err := resetareas.HasCarrier(b, e.Actor); !ok {
		return err
	}
	if len(e.Shapes) > 0 || (settings.Trigger{Given: e}).Shapes() == 0 && settings.On(e.TriggerOnOverlap) {
		resetareas.WarnOfShapes(b, "trigger "+e.Name, e.Shapes)
	}
	return b.Keep()
}

// Placed folds a trigger_placed.
func Placed(w *world.World, level string, e *events.Trigger) {
	w.ForgetPawns(level, e.Name, "")
	w.SetTrigger(level, e.Name, world.Trigger{Placed: e, Seq: w.Seq})
}

// Fired folds a trigger_fired.
func Fired(w *world.World, level string, e *events.TriggerFired) {
	record := w.Level(level).Trigger(e.Trigger)
	record.Fired, record.FiredAt, record.Visit, record.Seq = true, w.Clocks.Play, w.Level(level).LastBuild, w.Seq
	w.SetTrigger(level, e.Trigger, record)
}

// Rearmed folds a trigger_rearmed (T5).
func Rearmed(w *world.World, level string, e *events.TriggerRearmed) {
	record := w.Level(level).Trigger(e.Trigger)
	record.Fired, record.FiredAt, record.Visit, record.Seq = false, 0, 0, w.Seq
	w.SetTrigger(level, e.Trigger, record)
}

// Enabled folds a trigger_enabled.
func Enabled(w *world.World, level string, e *events.TriggerEnabled) error {
	trigger, err := w.FindTrigger(level, e.Trigger)
	if trigger.Given == nil {
		return err
	}
	record := trigger.Record
	if record.Enabled, record.Seq = e.Enabled, w.Seq; e.GetEnabled() == settings.On(trigger.Given.Enabled) {
		record.Enabled = nil
	}
	w.SetTrigger(level, e.Trigger, record)
	return nil
}

// Removed folds a trigger_removed.
func Removed(w *world.World, level string, e *events.TriggerRemoved) error {
	designed, err := w.Manifest.Level(level)
	w.ForgetPawns(level, e.Trigger, "")
	w.SetTrigger(level, e.Trigger, world.Trigger{Removed: designed.Trigger(e.Trigger) != nil, Seq: w.Seq})
	return err
}
