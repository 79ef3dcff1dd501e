package instances

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// partsByName gives the bit of each part that a fact can name.
var partsByName = [...]world.Parts{
	events.InstancePart_to:        world.HasTo,
	events.InstancePart_rotation:  world.HasRotation,
	events.InstancePart_scale:     world.HasScale,
	events.InstancePart_custom:    world.HasCustom,
	events.InstancePart_animation: world.HasAnimation,
}

func partNames(parts world.Parts) []events.InstancePart_Value {
	var names []events.InstancePart_Value
	for name, part := range partsByName {
		if parts&part != 0 {
			names = append(names, events.InstancePart_Value(name))
		}
	}
	return names
}

func namedParts(names []events.InstancePart_Value) world.Parts {
	var parts world.Parts
	for _, name := range names {
		if name >= 0 && int(name) < len(partsByName) {
			parts |= partsByName[name]
		}
	}
	return parts
}

func detailOf(e *events.InstanceChanged) world.Detail {
	return world.Looks{To: e.To, Rotation: e.Rotation, Scale: e.Scale, Custom: e.Custom, Animation: e.Animation}.Detail()
}

// differs reports whether a completed change leaves anything unlike the design.
func differs(e *events.InstanceChanged) bool {
	return detailOf(e).Parts&^namedParts(e.AsDesigned) != 0 || len(world.Values(nil).With(e.Values)) > 0
}

// changeTo returns the change, still without a key's place, that sets every part as instance has it.
func (c *component) changeTo(instance *events.Instance) *events.InstanceChanged {
	change := &events.InstanceChanged{
		Actor: c.id.Actor, Component: c.id.Component, To: instance.At,
		Rotation: instance.Rotation, Scale: instance.Scale, Custom: instance.Custom, Animation: instance.Animation,
	}
	if len(change.Rotation) == 0 {
		change.Rotation = design.NoRotation[:]
	}
	if len(change.Scale) == 0 {
		change.Scale = design.NoScale[:]
	}
	return change
}
