package events

import "cmp"

// Check returns an *Error that names the field at fault unless the event is
// well formed. What depends on the world's state is reported as an issue instead.
func (x *Event) Check() error {
	return x.check().err()
}

func (x *Event) check() *fault {
	if x == nil {
		return faultf("", "is null")
	}
	if f := cmp.Or(
		checkKnown(x.unknownFields),
		checkOptionalName("level", x.Level),
		checkOptionalName("player", x.Player),
		checkSeconds("play_time", x.PlayTime),
		checkUnset("seq", x.Seq != 0),
		checkUnset("time", x.Time != nil),
		checkUnset("shard", x.Shard != ""),
		checkUnset("batch_id", x.BatchId != ""),
		checkUnset("timed_at", x.TimedAt != nil),
	); f != nil {
		return f
	}
	if x.Body == nil {
		return faultf("", `has no type: give one, such as "instance_removed": {…}`)
	}
	if x.Verb() == "" {
		return faultf(x.Type(), "is written only by the service")
	}
	if f := x.checkCommonToAll(); f != nil {
		return f
	}
	if f := x.checkBody(); f != nil {
		return f.in(x.Type())
	}
	switch needed := x.ConcernsOneLevel(); {
	case needed && x.Level == "":
		return faultf("level", "is missing, and %s needs one", x.Type())
	case !needed && x.Verb() == "control" && x.Level != "":
		return faultf("level", "%s changes the whole world; leave the level out", x.Type())
	}
	return nil
}

func (x *Event) checkCommonToAll() *fault {
	switch body := x.Body.(type) {
	case *Event_InstanceRemoved:
		return nil
	case *Event_InstanceChanged:
		return x.checkSize(len(body.InstanceChanged.GetValues()) > 0 || len(body.InstanceChanged.GetCustom()) > MaxCustomValues)
	case *Event_InstanceAdded:
		return x.checkSize(len(body.InstanceAdded.GetValues()) > 0 || len(body.InstanceAdded.GetCustom()) > MaxCustomValues)
	case *Event_ComponentSynced:
		return checkShape(x) // Never logged as it is, so only the batch bounds it.
	case *Event_ActorSpawned:
		return cmp.Or(checkShape(x), x.checkSize(body.ActorSpawned.GetDesign() == nil))
	case *Event_DesignSet:
		return checkShape(x) // The log holds only the design's hash.
	default:
		return cmp.Or(checkShape(x), x.checkSize(true))
	}
}

func (x *Event) checkSize(mayBeLarge bool) *fault {
	if mayBeLarge && x.SizeVT() > MaxEventBytes {
		return tooLargef(x.Type(), "has %d bytes; an event has at most %d", x.SizeVT(), MaxEventBytes)
	}
	return nil
}

func (x *Event) checkBody() *fault {
	switch body := x.Body.(type) {
	case *Event_InstanceRemoved:
		return body.InstanceRemoved.check()
	case *Event_InstanceChanged:
		return body.InstanceChanged.check()
	case *Event_InstanceAdded:
		return body.InstanceAdded.check()
	case *Event_InstancesCleared:
		return checkComponentName(body.InstancesCleared)
	case *Event_ComponentAdded:
		return body.ComponentAdded.check()
	case *Event_ComponentRemoved:
		return checkComponentName(body.ComponentRemoved)
	case *Event_ComponentSynced:
		return body.ComponentSynced.check()
	case *Event_ClockAdvanced:
		return body.ClockAdvanced.check(x.PlayTime != nil)
	case *Event_RegrowthChecked:
		return checkFinite("game_time", body.RegrowthChecked.GetGameTime())
	case *Event_SlotSaved:
		return body.SlotSaved.check()
	case *Event_SlotDeleted:
		return checkName("slot", body.SlotDeleted.GetSlot())
	case *Event_SlotLoaded:
		return body.SlotLoaded.check()
	case *Event_AreaPlaced:
		return body.AreaPlaced.check()
	case *Event_AreaEnabled:
		return body.AreaEnabled.check()
	case *Event_AreaMarked:
		return body.AreaMarked.check()
	case *Event_AreaRemoved:
		return checkName("name", body.AreaRemoved.GetName())
	case *Event_ActorSpawned:
		return body.ActorSpawned.check()
	case *Event_ActorChanged:
		return body.ActorChanged.check()
	case *Event_ActorDestroyed:
		return body.ActorDestroyed.check()
	case *Event_TriggerPlaced:
		return body.TriggerPlaced.check()
	case *Event_TriggerEntered:
		return body.TriggerEntered.check()
	case *Event_TriggerLeft:
		return body.TriggerLeft.check()
	case *Event_TriggerUsed:
		return checkName("trigger", body.TriggerUsed.GetTrigger())
	case *Event_TriggerEnabled:
		return body.TriggerEnabled.check()
	case *Event_TriggerRearmed:
		return checkName("trigger", body.TriggerRearmed.GetTrigger())
	case *Event_TriggerRemoved:
		return checkName("trigger", body.TriggerRemoved.GetTrigger())
	case *Event_CheckpointRequested:
		return checkCheckpointName(body.CheckpointRequested.GetCheckpoint())
	case *Event_AutosaveRequested:
		return checkName("reason", body.AutosaveRequested.GetReason())
	case *Event_AutosaveEnabled:
		return checkSwitch(cmp.Or(body.AutosaveEnabled, new(AutosaveEnabled)).Enabled)
	case *Event_SaveBlocked:
		return body.SaveBlocked.check()
	case *Event_SaveUnblocked:
		return body.SaveUnblocked.check()
	case *Event_RecordsDropped:
		return checkName("actor", body.RecordsDropped.GetActor())
	case *Event_WorldRewound:
		return body.WorldRewound.check()
	case *Event_WorldForked:
		return body.WorldForked.check()
	case *Event_ShardEvicted:
		return checkName("shard", body.ShardEvicted.GetShard())
	case *Event_RulesSet:
		return body.RulesSet.check()
	case *Event_DesignSet:
		return body.DesignSet.check()
	case *Event_InstancesRegrown:
		return body.InstancesRegrown.check()
	case *Event_InstancesReset:
		return body.InstancesReset.check()
	case *Event_InstancesForgotten:
		return body.InstancesForgotten.check()
	case *Event_InstancesDelisted:
		return body.InstancesDelisted.check()
	case *Event_CollectionChanged:
		return body.CollectionChanged.check()
	case *Event_GameRecordSet:
		return body.GameRecordSet.check(x.Level)
	default:
		return x.checkEngine()
	}
}

func (x *ClockAdvanced) check(eventHasReading bool) *fault {
	if x == nil || x.PlayTime == nil && x.GameTime == nil {
		if eventHasReading {
			return nil
		}
		return faultf("", "needs play_time, game_time or both")
	}
	return cmp.Or(checkSeconds("play_time", x.PlayTime), checkFinite("game_time", x.GetGameTime()))
}
