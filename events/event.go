package events

// Type returns the name of the event's body, such as "instance_removed", or
// "" if it has none that this version knows.
func (x *Event) Type() string {
	m := x.ProtoReflect()
	body := m.WhichOneof(m.Descriptor().Oneofs().ByName("body"))
	if body == nil {
		return ""
	}
	return string(body.Name())
}

// Verb returns the verb that carries the event: "append" for play, "control"
// for a change to the whole world, "support" or "decide". It is "" for an event
// that only the service itself writes.
func (x *Event) Verb() string {
	switch x.GetBody().(type) {
	case *Event_RulesSet, *Event_DesignSet, *Event_SlotLoaded, *Event_WorldWiped, *Event_CycleStarted:
		return "control"
	case *Event_RecordsDropped, *Event_ShardEvicted, *Event_WorldRewound, *Event_WorldForked:
		return "support"
	case *Event_TriggerFired, *Event_SlotScreenRequested, *Event_SaveDelayed, *Event_SaveDropped, *Event_RolledBack, *Event_ActorRestored:
		return ""
	case *Event_InstancesRegrown, *Event_InstancesReset, *Event_InstancesForgotten,
		*Event_InstancesDelisted, *Event_ActorsReset, *Event_ToolsReset, *Event_AreasReset, *Event_LevelBuilt:
		return "decide"
	default:
		return "append"
	}
}

// IsClockEvent reports whether regrowth or reset rules may act on the event.
func (x *Event) IsClockEvent() bool {
	switch x.GetBody().(type) {
	case *Event_ClockAdvanced, *Event_RegrowthChecked, *Event_LevelEntered, *Event_SlotLoaded, *Event_CycleStarted,
		*Event_WorldRewound, *Event_WorldForked:
		return true
	default:
		return false
	}
}

// ConcernsOneLevel reports whether the event needs a level. The others concern the whole world.
func (x *Event) ConcernsOneLevel() bool {
	switch body := x.Body.(type) {
	case *Event_ClockAdvanced, *Event_RegrowthChecked, *Event_ShardStarted, *Event_SlotSaved, *Event_SlotDeleted,
		*Event_CheckpointRequested, *Event_AutosaveEnabled, *Event_SaveBlocked, *Event_SaveUnblocked, *Event_SaveDelayed, *Event_SaveDropped,
		*Event_RulesSet, *Event_SlotLoaded, *Event_WorldWiped, *Event_CycleStarted,
		*Event_WorldRewound, *Event_WorldForked, *Event_RolledBack, *Event_ShardEvicted:
		return false
	case *Event_DesignSet:
		return body.DesignSet.GetManifest() == ""
	case *Event_GameRecordSet:
		return body.GameRecordSet.GetActor() != ""
	default:
		return true
	}
}
