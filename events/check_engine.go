package events

import (
	"cmp"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// checkEngine checks an event that reports an actor's engine state, and passes any other. It goes
// by the names of fields, so a new handler's event is covered. A bad value is an issue, not a fault.
func (x *Event) checkEngine() *fault {
	m := x.ProtoReflect()
	body := m.Get(m.WhichOneof(m.Descriptor().Oneofs().ByName("body"))).Message()
	if body.Descriptor().ParentFile() != File_coppice_v1_engine_proto {
		return nil
	}
	fields, changes := body.Descriptor().Fields(), x.GetTargetRemoved() != nil
	for i := range fields.Len() {
		field := fields.Get(i)
		if f := checkEngineField(body, field); f != nil {
			return f
		}
		changes = changes || body.Has(field) && field.Name() != "actor" && field.Name() != "component"
	}
	if !changes {
		return faultf("", "changes nothing: give at least one value")
	}
	return cmp.Or(
		x.GetTargetsAdded().GetTargets().check().in("targets"),
		each("slots", x.GetMaterialChanged().GetSlots(), func(slot *MaterialSlot) *fault { return checkNamed("parameters", slot.GetParameters()) }),
		checkDistinct("slots", x.GetMaterialChanged().GetSlots()),
		checkChosen(cmp.Or(x.GetSoundChanged().GetAsset(), x.GetSequenceChanged().GetAsset())),
	)
}

func checkEngineField(body protoreflect.Message, field protoreflect.FieldDescriptor) *fault {
	switch name := string(field.Name()); name {
	case "actor", "component", "montage":
		return checkName(name, body.Get(field).String())
	case "as_of", "reported":
		return checkUnset(name, body.Has(field))
	default:
		return nil
	}
}

func checkChosen(asset *Clip) *fault {
	if asset == nil {
		return nil
	}
	return checkName("asset.name", asset.Name)
}

// checkNamed requires each item to have a name of its own.
func checkNamed[T interface{ GetName() string }](list string, items []T) *fault {
	return cmp.Or(each(list, items, func(item T) *fault { return checkName("name", item.GetName()) }), checkDistinct(list, items))
}

func (x *CollectionChanged) check() *fault {
	if len(x.GetValues()) == 0 {
		return faultf("values", "is empty; give at least one")
	}
	return cmp.Or(checkName("collection", x.Collection), checkNamed("values", x.Values))
}

func (x *GameRecord) check(level string) *fault {
	switch {
	case x.GetDrop() == (len(x.GetData()) > 0):
		return faultf("", "needs exactly one of data and drop")
	case x.Actor == "" && level != "":
		return faultf("actor", "is missing; for a record of the whole world, leave the level out too")
	}
	return cmp.Or(checkName("key", x.Key), checkUnset("timing", x.Timing != ApplyTiming_unspecified))
}
