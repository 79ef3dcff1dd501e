package projection

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/instances"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/resetareas"
	"github.com/coppice/coppice/projection/internal/slots"
	"github.com/coppice/coppice/projection/internal/support"
	"github.com/coppice/coppice/projection/internal/triggers"
	"github.com/coppice/coppice/projection/internal/updates"
)

// decide hands an event to the rules of its subject. One without any is its own fact.
func decide(b *batch.Batch) error {
	if !levels.HasAuthority(b) || !levels.AdmitsReading(b) {
		return nil
	}
	switch e := b.Event.Body.(type) {
	case *events.Event_InstanceRemoved:
		return instances.Remove(b, e.InstanceRemoved)
	case *events.Event_InstanceChanged:
		return instances.Change(b, e.InstanceChanged)
	case *events.Event_InstanceAdded:
		return instances.Add(b, e.InstanceAdded)
	case *events.Event_InstancesCleared:
		return instances.Clear(b, e.InstancesCleared)
	case *events.Event_ComponentAdded:
		return instances.AddComponent(b, e.ComponentAdded)
	case *events.Event_ComponentRemoved:
		return instances.RemoveComponent(b, e.ComponentRemoved)
	case *events.Event_ComponentSynced:
		return instances.Sync(b, e.ComponentSynced)
	case *events.Event_InstancesRegrown:
		return instances.Undo(b, e.InstancesRegrown)
	case *events.Event_InstancesReset:
		return instances.Undo(b, e.InstancesReset)
	case *events.Event_InstancesForgotten:
		return instances.Undo(b, e.InstancesForgotten)
	case *events.Event_InstancesDelisted:
		return instances.Undo(b, e.InstancesDelisted)

	case *events.Event_ActorSpawned:
		return actors.Spawn(b, e.ActorSpawned)
	case *events.Event_ActorChanged:
		return actors.Change(b, e.ActorChanged)
	case *events.Event_ActorDestroyed:
		return actors.Destroy(b, e.ActorDestroyed)
	case *events.Event_ActorsReset:
		return actors.Reset(b, e.ActorsReset)
	case *events.Event_RecordsDropped:
		return actors.Drop(b, e.RecordsDropped)
	case *events.Event_GameRecordSet:
		return enginestate.SetRecord(b, e.GameRecordSet)
	case *events.Event_CollectionChanged:
		return enginestate.ChangeCollection(b, e.CollectionChanged)

	case *events.Event_RegrowthChecked:
		levels.TimeRemovals(b, b.Event)
		return b.Keep()
	case *events.Event_ShardStarted, *events.Event_ShardEvicted, *events.Event_LevelEntered, *events.Event_LevelLeft:
		return decidePresence(b)
	case *events.Event_AreasReset:
		return levels.AnnounceResets(b, e.AreasReset)
	case *events.Event_LevelBuilt:
		return levels.CloseBuild(b, e.LevelBuilt)
	case *events.Event_RulesSet:
		enginestate.Warn(b, "", handlers.CheckRules(e.RulesSet))
		return levels.SetRules(b, e.RulesSet)
	case *events.Event_DesignSet:
		return updates.SetDesign(b, e.DesignSet)

	case *events.Event_AreaPlaced:
		return resetareas.Place(b, e.AreaPlaced)
	case *events.Event_AreaEnabled:
		return resetareas.KeepIfExists(b, e.AreaEnabled.Name)
	case *events.Event_AreaMarked:
		return resetareas.Mark(b, e.AreaMarked)
	case *events.Event_AreaRemoved:
		return resetareas.KeepIfExists(b, e.AreaRemoved.Name)
	case *events.Event_ToolsReset:
		return resetareas.ResetTools(b, e.ToolsReset)

	case *events.Event_TriggerPlaced:
		return triggers.Place(b, e.TriggerPlaced)
	case *events.Event_TriggerEntered:
		return triggers.Enter(b, e.TriggerEntered)
	case *events.Event_TriggerLeft:
		return triggers.Leave(b, e.TriggerLeft)
	case *events.Event_TriggerUsed:
		return triggers.Use(b, e.TriggerUsed)
	case *events.Event_TriggerEnabled:
		return triggers.KeepIfExists(b, e.TriggerEnabled.Trigger)
	case *events.Event_TriggerRearmed:
		return triggers.KeepIfExists(b, e.TriggerRearmed.Trigger)
	case *events.Event_TriggerRemoved:
		return triggers.KeepIfExists(b, e.TriggerRemoved.Trigger)

	case *events.Event_SlotSaved:
		return slots.Save(b, e.SlotSaved)
	case *events.Event_CheckpointRequested:
		return slots.Ask(b, &events.WaitingSave{
			Kind: events.SlotKind_checkpoint, Checkpoint: e.CheckpointRequested.Checkpoint, Location: e.CheckpointRequested.Location,
		})
	case *events.Event_AutosaveRequested:
		return slots.Ask(b, &events.WaitingSave{
			Kind: events.SlotKind_autosave, Level: b.Event.Level, Reason: e.AutosaveRequested.Reason, IgnoreGap: e.AutosaveRequested.IgnoreGap,
		})
	case *events.Event_SaveBlocked:
		return slots.Block(b, e.SaveBlocked)
	case *events.Event_SaveUnblocked:
		return slots.Unblock(b, e.SaveUnblocked)
	case *events.Event_SlotDeleted:
		return slots.Delete(b, e.SlotDeleted)
	case *events.Event_SlotLoaded:
		return slots.Load(b, e.SlotLoaded)
	case *events.Event_WorldRewound:
		return support.Rewind(b, e.WorldRewound)
	default:
		if actor := handlers.ActorOf(b.Event); actor != "" {
			return enginestate.Report(b, actor)
		}
		return b.Keep()
	}
}

// decidePresence decides who comes or goes. A shard that is left in no level by that loses its save blocks (V4).
func decidePresence(b *batch.Batch) (err error) {
	going, before := []string{b.Shard}, b.World.Seq
	switch e := b.Event.Body.(type) {
	case *events.Event_LevelLeft:
		err = levels.Leave(b)
	case *events.Event_LevelEntered:
		going = b.World.Present.At(world.Name(b.Event.Level)).Shards
		err = b.Keep()
	case *events.Event_ShardEvicted:
		going = []string{e.ShardEvicted.Shard}
		err = levels.Evict(b, e.ShardEvicted)
	default:
		err = b.Keep()
	}
	if err != nil || b.World.Seq == before {
		return err
	}
	return slots.LiftBlocksOf(b, going...)
}
