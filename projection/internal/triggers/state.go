package triggers

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/resetareas"
)

func init() {
	batch.Register(kinds.TriggerPlaced, batch.Rule[*events.Trigger]{Decide: place, Fold: foldPlaced})
	batch.Register(kinds.TriggerFired, batch.Rule[*events.TriggerFired]{Fold: foldFired})
	batch.Register(kinds.TriggerRearmed, batch.Rule[*events.TriggerRearmed]{
		Decide: keepIfExists[*events.TriggerRearmed],
		Fold:   foldRearmed,
	})
	batch.Register(kinds.TriggerEnabled, batch.Rule[*events.TriggerEnabled]{
		Decide: keepIfExists[*events.TriggerEnabled],
		Fold:   foldEnabled,
	})
	batch.Register(kinds.TriggerRemoved, batch.Rule[*events.TriggerRemoved]{
		Decide: keepIfExists[*events.TriggerRemoved],
		Fold:   foldRemoved,
	})
}

// find reports false, with the issue given, if the level has no such trigger.
func find(b *batch.Batch, name string) (trigger world.LiveTrigger, ok bool, err error) {
	if trigger, err = b.World.FindTrigger(b.Event.Level, name); err == nil && trigger.Given == nil {
		_ = b.Skip(events.TriggerNotFound, "%s has no trigger %q; check the name and the level, or place it first", b.Event.Level, name)
	}
	return trigger, trigger.Given != nil, err
}

// keepIfExists decides an event about one trigger.
func keepIfExists[B interface{ GetTrigger() string }](b *batch.Batch, e B) error {
	if _, ok, err := find(b, e.GetTrigger()); !ok {
		return err
	}
	return b.Keep()
}

// place decides a trigger_placed (T1).
func place(b *batch.Batch, e *events.Trigger) error {
	if ok, err := resetareas.HasCarrier(b, e.Actor, e.FollowsActor); !ok {
		return err
	}
	if len(e.Shapes) > 0 || (settings.Trigger{Given: e}).Shapes() == 0 && settings.On(e.TriggerOnOverlap) {
		resetareas.WarnOfShapes(b, "trigger "+e.Name, e.Shapes)
	}
	return b.Keep()
}

// foldPlaced folds a trigger_placed.
func foldPlaced(f batch.Fact, e *events.Trigger) (err error) {
	trigger := world.Trigger{Placed: e, Seq: f.World.Seq}
	if e.FollowsActor {
		trigger.Carriage, err = f.World.StartCarriage(f.Level, e.Actor, e.Shapes)
	}
	f.World.ForgetPawns(f.Level, e.Name, "")
	f.World.SetTrigger(f.Level, e.Name, trigger)
	return err
}

// foldFired folds a trigger_fired.
func foldFired(f batch.Fact, e *events.TriggerFired) error {
	record := f.World.Level(f.Level).Trigger(e.Trigger)
	record.Fired, record.FiredAt, record.Visit, record.Seq = true, f.World.Clocks.Play, f.World.Level(f.Level).LastBuild, f.World.Seq
	f.World.SetTrigger(f.Level, e.Trigger, record)
	return nil
}

// foldRearmed folds a trigger_rearmed (T5).
func foldRearmed(f batch.Fact, e *events.TriggerRearmed) error {
	record := f.World.Level(f.Level).Trigger(e.Trigger)
	f.World.SetTrigger(f.Level, e.Trigger, record.Rearmed(f.World.Seq))
	return nil
}

// foldEnabled folds a trigger_enabled.
func foldEnabled(f batch.Fact, e *events.TriggerEnabled) error {
	trigger, err := f.World.FindTrigger(f.Level, e.Trigger)
	if trigger.Given == nil {
		return err
	}
	record := trigger.Record
	if record.Enabled, record.Seq = e.Enabled, f.World.Seq; e.GetEnabled() == settings.On(trigger.Given.Enabled) {
		record.Enabled = nil
	}
	f.World.SetTrigger(f.Level, e.Trigger, record)
	return nil
}

// foldRemoved folds a trigger_removed.
func foldRemoved(f batch.Fact, e *events.TriggerRemoved) error {
	designed, err := f.World.Manifest.Level(f.Level)
	f.World.ForgetPawns(f.Level, e.Trigger, "")
	f.World.SetTrigger(f.Level, e.Trigger, world.Trigger{Removed: designed.Trigger(e.Trigger) != nil, Seq: f.World.Seq})
	return err
}
