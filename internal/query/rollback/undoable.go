package rollback

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// notOfTheActor are the events that name an actor and leave its record alone.
var notOfTheActor = []string{"area_placed", "trigger_placed", "component_added", "component_removed", "component_synced", "instances_cleared", "records_dropped"}

// Undoable reports whether a rollback can undo events of a type: those that
// write the record of an instance or of an actor, or any engine state.
func Undoable(kind string) bool {
	field := new(events.Event).ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(kind))
	return kind == "actor_restored" || kind == "actors_reset" || kind == "collection_changed" ||
		field != nil && field.Message() != nil && field.Message().Fields().ByName("actor") != nil && !slices.Contains(notOfTheActor, kind)
}
