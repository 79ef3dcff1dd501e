package projection

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/projection/internal/instances"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/resetareas"
	"github.com/coppice/coppice/projection/internal/slots"
	"github.com/coppice/coppice/projection/internal/turn"
	"github.com/coppice/coppice/projection/internal/updates"
)

// decide hands an event to the rules of its subject. One without any is its own fact.
func decide(t *turn.Turn) error {
	if !levels.AdmitsReading(t) {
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

	case *events.Event_RegrowthChecked:
		levels.TimeRemovals(t)
		return t.Keep()
	case *events.Event_LevelLeft:
		return levels.Leave(t)
	case *events.Event_AreasReset:
		return levels.AnnounceResets(t, e.AreasReset)
	case *events.Event_LevelBuilt:
		return levels.CloseBuild(t, e.LevelBuilt)
	case *events.Event_RulesSet:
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

	case *events.Event_SlotSaved:
		return slots.Save(t)
	case *events.Event_SlotDeleted:
		return slots.Delete(t, e.SlotDeleted)
	case *events.Event_SlotLoaded:
		return slots.Load(t, e.SlotLoaded)
	default:
		return t.Keep()
	}
}
