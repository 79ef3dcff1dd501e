package projection

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/engine"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/instances"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/resetareas"
	"github.com/coppice/coppice/projection/internal/slots"
	"github.com/coppice/coppice/projection/internal/support"
	"github.com/coppice/coppice/projection/internal/triggers"
	"github.com/coppice/coppice/projection/internal/turn"
	"github.com/coppice/coppice/projection/internal/updates"
)

// decide hands an event to the rules of its subject. One without any is its own fact.
func decide(t *turn.Turn) error {
	if !levels.HasAuthority(t) || !levels.AdmitsReading(t) {
		return nil
	}
	switch e := t.Event.Body.(type) {
	case *events.Event_InstanceRemoved:
		return instances.Remove(t, e.InstanceRemoved)
	case *events.Event_InstanceChanged:
		return instances.Change(t, e.InstanceChanged)
	case *events.Event_InstanceAdded:
		return instances.Add(t, e.InstanceAdded)
	case *events.Event_InstancesCleared:
		return instances.Clear(t, e.InstancesCleared)
	case *events.Event_ComponentAdded:
		return instances.AddComponent(t, e.ComponentAdded)
	case *events.Event_ComponentRemoved:
		return instances.RemoveComponent(t, e.ComponentRemoved)
	case *events.Event_ComponentSynced:
		return instances.Sync(t, e.ComponentSynced)
	case *events.Event_InstancesRegrown:
		return instances.Undo(t, e.InstancesRegrown)
	case *events.Event_InstancesReset:
		return instances.Undo(t, e.InstancesReset)
	case *events.Event_InstancesForgotten:
		return instances.Undo(t, e.InstancesForgotten)
	case *events.Event_InstancesDelisted:
		return instances.Undo(t, e.InstancesDelisted)

	case *events.Event_ActorSpawned:
		return actors.Spawn(t, e.ActorSpawned)
	case *events.Event_ActorChanged:
		return actors.Change(t, e.ActorChanged)
	case *events.Event_ActorDestroyed:
		return actors.Destroy(t, e.ActorDestroyed)
	case *events.Event_ActorsReset:
		return actors.Reset(t, e.ActorsReset)
	case *events.Event_RecordsDropped:
		return actors.Drop(t, e.RecordsDropped)
	case *events.Event_GameRecordSet:
		return enginestate.SetRecord(t, e.GameRecordSet)
	case *events.Event_CollectionChanged:
		return enginestate.ChangeCollection(t, e.CollectionChanged)

	case *events.Event_RegrowthChecked:
		levels.TimeRemovals(t, t.Event)
		return t.Keep()
	case *events.Event_ShardStarted, *events.Event_ShardEvicted, *events.Event_LevelEntered, *events.Event_LevelLeft:
		return decidePresence(t)
	case *events.Event_AreasReset:
		return levels.AnnounceResets(t, e.AreasReset)
	case *events.Event_LevelBuilt:
		return levels.CloseBuild(t, e.LevelBuilt)
	case *events.Event_RulesSet:
		enginestate.Warn(t, "", engine.CheckRules(e.RulesSet))
		return levels.SetRules(t, e.RulesSet)
	case *events.Event_DesignSet:
		return updates.SetDesign(t, e.DesignSet)

	case *events.Event_AreaPlaced:
		return resetareas.Place(t, e.AreaPlaced)
	case *events.Event_AreaEnabled:
		return resetareas.KeepIfExists(t, e.AreaEnabled.Name)
	case *events.Event_AreaMarked:
		return resetareas.Mark(t, e.AreaMarked)
	case *events.Event_AreaRemoved:
		return resetareas.KeepIfExists(t, e.AreaRemoved.Name)
	case *events.Event_ToolsReset:
		return resetareas.ResetTools(t, e.ToolsReset)

	case *events.Event_TriggerPlaced:
		return triggers.Place(t, e.TriggerPlaced)
	case *events.Event_TriggerEntered:
		return triggers.Enter(t, e.TriggerEntered)
	case *events.Event_TriggerLeft:
		return triggers.Leave(t, e.TriggerLeft)
	case *events.Event_TriggerUsed:
		return triggers.Use(t, e.TriggerUsed)
	case *events.Event_TriggerEnabled:
		return triggers.KeepIfExists(t, e.TriggerEnabled.Trigger)
	case *events.Event_TriggerRearmed:
		return triggers.KeepIfExists(t, e.TriggerRearmed.Trigger)
	case *events.Event_TriggerRemoved:
		return triggers.KeepIfExists(t, e.TriggerRemoved.Trigger)

	case *events.Event_SlotSaved:
		return slots.Save(t, e.SlotSaved)
	case *events.Event_CheckpointRequested:
		return slots.Ask(t, &events.WaitingSave{
			Kind: events.SlotKind_checkpoint, Checkpoint: e.CheckpointRequested.Checkpoint, Location: e.CheckpointRequested.Location,
		})
	case *events.Event_AutosaveRequested:
		return slots.Ask(t, &events.WaitingSave{
			Kind: events.SlotKind_autosave, Level: t.Event.Level, Reason: e.AutosaveRequested.Reason, IgnoreGap: e.AutosaveRequested.IgnoreGap,
		})
	case *events.Event_SaveBlocked:
		return slots.Block(t, e.SaveBlocked)
	case *events.Event_SaveUnblocked:
		return slots.Unblock(t, e.SaveUnblocked)
	case *events.Event_SlotDeleted:
		return slots.Delete(t, e.SlotDeleted)
	case *events.Event_SlotLoaded:
		return slots.Load(t, e.SlotLoaded)
	case *events.Event_WorldRewound:
		return support.Rewind(t, e.WorldRewound)
	default:
		if actor := engine.ActorOf(t.Event); actor != "" {
			return enginestate.Report(t, actor)
		}
		return t.Keep()
	}
}

// decidePresence decides who comes or goes. A shard that is left in no level by that loses its save blocks (V4).
func decidePresence(t *turn.Turn) (err error) {
	going, before := []string{t.Shard}, t.World.Seq
	switch e := t.Event.Body.(type) {
	case *events.Event_LevelLeft:
		err = levels.Leave(t)
	case *events.Event_LevelEntered:
		going = t.World.Present.At(world.Name(t.Event.Level)).Shards
		err = t.Keep()
	case *events.Event_ShardEvicted:
		going = []string{e.ShardEvicted.Shard}
		err = levels.Evict(t, e.ShardEvicted)
	default:
		err = t.Keep()
	}
	if err != nil || t.World.Seq == before {
		return err
	}
	return slots.LiftBlocksOf(t, going...)
}
