package projection

import (
	"errors"
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/instances"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/resetareas"
	"github.com/coppice/coppice/projection/internal/slots"
	"github.com/coppice/coppice/projection/internal/support"
	"github.com/coppice/coppice/projection/internal/triggers"
	"github.com/coppice/coppice/projection/internal/updates"
)

// Fold applies the world's next fact, which belongs to record. The world keeps
// parts of the fact, so the caller must not change it afterwards.
func Fold(w *world.World, source Source, record *stored.Record, fact *events.Event) error {
	w.Seq++
	w.Time = record.Time
	w.Clocks.Take(fact)
	if fact.GetSlotSaved() != nil { // A slot holds the times that its save gave.
		timeRemovals(w, fact)
	}
	if err := foldBody(w, source, record.Shard, fact); err != nil {
		return fmt.Errorf("folding seq %d: %w", w.Seq, err)
	}
	timeRemovals(w, fact)
	if fact.GetLevelEntered() != nil || fact.Verb() == "control" {
		shard := w.Shards.At(world.Name(record.Shard))
		shard.Epoch = w.Epoch
		w.Shards.Set(w.Owner, world.Name(record.Shard), shard)
	}
	return nil
}

func timeRemovals(w *world.World, fact *events.Event) {
	switch {
	case fact.TimedAt == nil || w.Counts.Untimed == 0:
	case fact.GetLevelLeft() != nil:
		levels.Timed(w, fact.Level, *fact.TimedAt)
	default:
		levels.Timed(w, "", *fact.TimedAt)
	}
}

func foldBody(w *world.World, source Source, shard string, fact *events.Event) error {
	site := instances.Site{World: w, Designs: source.Designs(), Level: fact.Level}
	switch e := fact.Body.(type) {
	case *events.Event_InstanceRemoved:
		return site.Removed(e.InstanceRemoved)
	case *events.Event_InstanceChanged:
		return site.Changed(e.InstanceChanged)
	case *events.Event_InstanceAdded:
		return site.Added(e.InstanceAdded)
	case *events.Event_ComponentAdded:
		site.ComponentAdded(e.ComponentAdded)
	case *events.Event_ComponentRemoved:
		site.ComponentRemoved(e.ComponentRemoved)
	case *events.Event_InstancesRegrown:
		site.Undone(e.InstancesRegrown)
	case *events.Event_InstancesReset:
		site.Undone(e.InstancesReset)
	case *events.Event_InstancesForgotten:
		site.Undone(e.InstancesForgotten)
	case *events.Event_InstancesDelisted:
		return site.Delisted(e.InstancesDelisted)

	case *events.Event_ActorSpawned:
		return actors.Spawned(w, source.Designs(), fact.Level, e.ActorSpawned)
	case *events.Event_ActorChanged:
		return actors.Changed(w, fact.Level, e.ActorChanged)
	case *events.Event_ActorDestroyed:
		actors.Destroyed(w, fact.Level, e.ActorDestroyed)
	case *events.Event_ActorsReset:
		actors.WereReset(w, fact.Level, e.ActorsReset)
	case *events.Event_RecordsDropped:
		return actors.Dropped(w, fact.Level, e.RecordsDropped)
	case *events.Event_GameRecordSet:
		return enginestate.RecordSet(w, fact.Level, e.GameRecordSet)
	case *events.Event_CollectionChanged:
		return enginestate.CollectionChanged(w, fact.Level, e.CollectionChanged)

	case *events.Event_ClockAdvanced:
		levels.Ticked(w, false)
	case *events.Event_RegrowthChecked:
		levels.Ticked(w, true)
	case *events.Event_ShardStarted:
		levels.Started(w, shard, e.ShardStarted)
	case *events.Event_ShardEvicted:
		levels.Evicted(w, e.ShardEvicted)
	case *events.Event_LevelEntered:
		return levels.Entered(w, shard, fact.Level, e.LevelEntered)
	case *events.Event_LevelLeft:
		levels.Left(w, shard, fact.Level)
	case *events.Event_AreasReset:
		levels.AreasReset(w, fact.Level, e.AreasReset)
	case *events.Event_LevelBuilt:
		levels.Built(w, fact.Level, e.LevelBuilt)
		enginestate.Built(w, fact.Level, e.LevelBuilt)

	case *events.Event_RulesSet:
		w.Rules = settings.NewRules(e.RulesSet)
		return updates.Reconcile(w)
	case *events.Event_DesignSet:
		return updates.DesignSet(w, source.Designs(), e.DesignSet)

	case *events.Event_AreaPlaced:
		resetareas.Placed(w, fact.Level, e.AreaPlaced)
	case *events.Event_AreaEnabled:
		return resetareas.Enabled(w, fact.Level, e.AreaEnabled)
	case *events.Event_AreaMarked:
		resetareas.Marked(w, fact.Level, e.AreaMarked)
	case *events.Event_AreaRemoved:
		return resetareas.Removed(w, fact.Level, e.AreaRemoved)
	case *events.Event_ToolsReset:
		resetareas.ToolsReset(w, fact.Level, e.ToolsReset)

	case *events.Event_TriggerPlaced:
		triggers.Placed(w, fact.Level, e.TriggerPlaced)
	case *events.Event_TriggerEntered:
		triggers.Entered(w, shard, fact, e.TriggerEntered)
	case *events.Event_TriggerLeft:
		triggers.Left(w, fact.Level, e.TriggerLeft)
	case *events.Event_TriggerFired:
		triggers.Fired(w, fact.Level, e.TriggerFired)
	case *events.Event_TriggerEnabled:
		return triggers.Enabled(w, fact.Level, e.TriggerEnabled)
	case *events.Event_TriggerRearmed:
		triggers.Rearmed(w, fact.Level, e.TriggerRearmed)
	case *events.Event_TriggerRemoved:
		return triggers.Removed(w, fact.Level, e.TriggerRemoved)
	case *events.Event_TriggerUsed, *events.Event_SlotScreenRequested: // They are history, and no state.

	case *events.Event_SaveBlocked:
		slots.Blocked(w, e.SaveBlocked)
	case *events.Event_SaveUnblocked:
		slots.Unblocked(w, e.SaveUnblocked)
	case *events.Event_SaveDelayed:
		*w.WaitingOf(e.SaveDelayed.Kind) = e.SaveDelayed
	case *events.Event_SaveDropped:
		*w.WaitingOf(e.SaveDropped.Kind) = nil
	case *events.Event_AutosaveEnabled:
		w.AutosaveStopped = !e.AutosaveEnabled.GetEnabled()
	case *events.Event_SlotSaved:
		return slots.Saved(w, e.SlotSaved)
	case *events.Event_SlotDeleted:
		w.SlotsOf(e.SlotDeleted.Memory).Delete(w.Owner, world.Name(e.SlotDeleted.Slot))
	case *events.Event_SlotLoaded:
		return slots.Loaded(w, source, e.SlotLoaded.SavedSeq)
	case *events.Event_WorldWiped:
		slots.Wiped(w)
	case *events.Event_CycleStarted:
		return slots.CycleStarted(w, e.CycleStarted)

	case *events.Event_WorldRewound:
		return slots.Loaded(w, source, e.WorldRewound.ToSeq)
	case *events.Event_WorldForked:
		return support.Forked(w, source, e.WorldForked)
	case *events.Event_RolledBack:
		w.LastRollback = w.Seq
	case *events.Event_ActorRestored:
		return support.ActorRestored(w, source.Designs(), fact.Level, e.ActorRestored)

	default:
		if actor := handlers.ActorOf(fact); actor != "" {
			return enginestate.Reported(w, actor, fact)
		}
		return errors.New("a later version of Coppice wrote this event; upgrade this program")
	}
	return nil
}
