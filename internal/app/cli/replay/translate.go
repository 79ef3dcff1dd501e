package replay

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
)

// Why a fact can't be carried over.
const (
	aRollback   = "a rollback, with what it put back"
	aRewind     = "a rewind"
	anEarlyLoad = "a load of a slot that was saved before the stretch"
	aRevival    = "a removed instance that a component_synced brought back"
	anUnknown   = "an event that this version doesn't know"
)

// translator turns logged facts, in their order, back into what a shard sent.
type translator struct {
	designs *design.Library
	// from is the seq before the stretch.
	from uint64
	// The fact before, and what its batch has shown so far.
	batch               string
	previous            *events.Event
	rollback, unblocked bool
	// waiting holds the kinds of save that the target makes by itself once no block stands.
	waiting map[events.SlotKind_Value]bool
}

// translate returns the event that brings a fact about. Without one, lost says
// why, unless the target derives the fact by itself.
func (t *translator) translate(fact *events.Event) (event *events.Event, lost string, err error) {
	if fact.BatchId != t.batch {
		t.batch, t.previous, t.rollback, t.unblocked = fact.BatchId, nil, false, false
	}
	defer func() { t.previous = fact }()
	event = proto.CloneOf(fact)
	event.Seq, event.Time, event.Shard, event.BatchId, event.TimedAt = 0, nil, "", "", nil
	if t.rollback {
		return nil, "", nil
	}
	switch body := event.Body.(type) {
	case nil:
		return nil, anUnknown, nil
	case *events.Event_RolledBack:
		t.rollback = true
		return nil, aRollback, nil
	case *events.Event_WorldRewound:
		return nil, aRewind, nil
	case *events.Event_SlotLoaded:
		if body.SlotLoaded.SavedSeq <= t.from {
			return nil, anEarlyLoad, nil
		}
	case *events.Event_SlotSaved:
		return t.saved(event, body.SlotSaved), "", nil
	case *events.Event_SaveDelayed:
		if t.waiting[body.SaveDelayed.Kind] = true; body.SaveDelayed.Trigger == "" {
			return asRequest(event, body.SaveDelayed), "", nil
		}
	case *events.Event_SaveDropped:
		t.waiting[body.SaveDropped.Kind] = false
	case *events.Event_SaveUnblocked:
		t.unblocked = true
	case *events.Event_TriggerRearmed:
		if t.previous.GetSaveDropped().GetTrigger() == body.TriggerRearmed.Trigger {
			return nil, "", nil
		}
	case *events.Event_InstanceChanged:
		if body.InstanceChanged.Revived {
			event, lost = asAddition(event, body.InstanceChanged)
			return event, lost, nil
		}
	case *events.Event_SoundChanged:
		if sound := body.SoundChanged; !sound.Reported { // Sent as a position, an estimate would count as a report.
			sound.StartAt, sound.Position = sound.Position, nil
		}
	case *events.Event_DesignSet:
		err = t.dropOwnRenames(body.DesignSet)
	}
	if verb := event.Verb(); verb == "" || verb == "decide" {
		return nil, "", nil
	}
	stripLogged(event)
	return event, "", err
}

// saved tells a checkpoint or an autosave that was asked for from one that a trigger or a lifted block made.
func (t *translator) saved(event *events.Event, save *events.SlotSaved) *events.Event {
	if save.Kind == events.SlotKind_unspecified {
		return event
	}
	waited := t.waiting[save.Kind] && t.unblocked
	if t.waiting[save.Kind] = false; waited || t.previous.GetTriggerFired().GetAction().String() == save.Kind.String() {
		return nil
	}
	// The log doesn't say whether it ignored the gap, only that it was made.
	return asRequest(event, &events.WaitingSave{Kind: save.Kind, Checkpoint: save.Checkpoint, Location: save.Location, Reason: save.Reason, IgnoreGap: true})
}

func asRequest(event *events.Event, save *events.WaitingSave) *events.Event {
	if save.Kind == events.SlotKind_checkpoint {
		event.Body = &events.Event_CheckpointRequested{CheckpointRequested: &events.CheckpointRequested{Checkpoint: save.Checkpoint, Location: save.Location}}
	} else {
		event.Body = &events.Event_AutosaveRequested{AutosaveRequested: &events.AutosaveRequested{Reason: save.Reason, IgnoreGap: save.IgnoreGap}}
	}
	return event
}

// asAddition revives a removed instance in the one way that a single event can: by adding its id again.
func asAddition(event *events.Event, change *events.InstanceChanged) (_ *events.Event, lost string) {
	if change.Id == nil {
		return nil, aRevival
	}
	added := &events.InstanceAdded{
		Actor: change.Actor, Component: change.Component, At: change.At, Id: change.Id,
		Rotation: change.Rotation, Scale: change.Scale, Custom: change.Custom, Animation: change.Animation, Values: change.Values,
	}
	if len(change.To) > 0 {
		added.At = change.To
	}
	event.Body = &events.Event_InstanceAdded{InstanceAdded: added}
	return event, ""
}

// dropOwnRenames leaves out the renames that the service copied from the manifest, as it will again.
func (t *translator) dropOwnRenames(set *events.DesignSet) error {
	manifest, err := t.designs.Manifest(design.ParseHash(set.Manifest))
	if err != nil {
		return err
	}
	own := manifest.Renames()
	if kept := len(set.Renames) - len(own); kept >= 0 && slices.EqualFunc(set.Renames[kept:], own, func(a, b *events.Rename) bool { return proto.Equal(a, b) }) {
		set.Renames = set.Renames[:kept]
	}
	return nil
}

// loggedFields are those of each type that the service fills in, and refuses in a batch.
var loggedFields = map[protoreflect.Name][]protoreflect.Name{
	"instance_removed": {"mesh", "unmatched", "origin", "removed_at"},
	"instance_changed": {"mesh", "unmatched", "origin", "to_nth", "as_designed"},
	"instance_added":   {"mesh", "unmatched", "origin", "nth"},
	"actor_changed":    {"at"},
	"actor_destroyed":  {"spawned", "at"},
	"slot_loaded":      {"saved_seq", "play_time", "game_time"},
	"save_blocked":     {"shard"},
	"save_unblocked":   {"shard"},
	"timeline_changed": {"as_of"},
	"sequence_changed": {"as_of"},
	"montage_changed":  {"as_of"},
	"sound_changed":    {"as_of", "reported"},
}

func stripLogged(event *events.Event) {
	m := event.ProtoReflect()
	field := m.WhichOneof(m.Descriptor().Oneofs().ByName("body"))
	for _, name := range loggedFields[field.Name()] {
		m.Mutable(field).Message().Clear(field.Message().Fields().ByName(name))
	}
}
