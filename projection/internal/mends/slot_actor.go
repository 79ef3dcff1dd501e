package mends

import (
	"maps"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// patchValues sets values of a player or an actor, which need have no record in the slot yet.
func (m *slotMend) patchValues() ([]*events.SlotPatch, error) {
	ok, err := admits(m.b, m.shown, changeOf(m.Level, m.Actor, m.OfPlayer, m.Values, m.Expect))
	if !ok {
		return nil, err
	}
	if m.OfPlayer != "" {
		return []*events.SlotPatch{{Player: m.OfPlayer, Values: m.Values}}, nil
	}
	actor, err := m.shown.FindActor(m.Level, m.Actor)
	if err != nil {
		return nil, err
	}
	// A patch reads no design, so it must say itself which values are as designed again (C1).
	values := maps.Clone(m.Values)
	for name, value := range m.Values {
		if proto.Equal(value, actor.Described().GetValues()[name]) {
			values[name] = structpb.NewNullValue()
		}
	}
	return []*events.SlotPatch{{Updates: m.updatesToday(), Level: m.Level, Actor: m.Actor, Values: values}}, nil
}

func (m *slotMend) updatesToday() uint32 { return uint32(len(m.today.Updates)) }

// dropping completes a patch that names a thing, so that it drops the thing's record in a level.
func (m *slotMend) dropping(level string, patch *events.SlotPatch) *events.SlotPatch {
	patch.Updates = m.updatesToday()
	patch.Level = level
	patch.Drop = true
	return patch
}

// dropActor drops both records of a placed actor that has moved, whichever is named, so that it is at home again (M2).
func (m *slotMend) dropActor() ([]*events.SlotPatch, error) {
	record := m.shown.Level(m.Level).Actor(m.Actor)
	if record == nil {
		return nil, m.skipUnrecorded()
	}
	home := world.DesignLevel(m.Level, record)
	levels := []string{m.Level}
	if away, visitor := m.shown.Visitor(home, m.Actor); visitor != nil {
		levels = []string{away, home}
	}
	var patches []*events.SlotPatch
	for _, level := range levels {
		tools, err := m.dropTools(level)
		if err != nil {
			return nil, err
		}
		patches = append(patches, tools...)
		patches = append(patches, m.dropping(level, &events.SlotPatch{Actor: m.Actor}))
	}
	return patches, nil
}

// dropTools drops the records of the areas and triggers that the actor carries in a level (C2).
func (m *slotMend) dropTools(level string) ([]*events.SlotPatch, error) {
	attached, err := m.shown.AttachedTo(level, m.Actor)
	var patches []*events.SlotPatch
	for _, name := range attached.Areas {
		if m.shown.Level(level).Areas.Has(world.Name(name)) {
			patches = append(patches, m.dropping(level, &events.SlotPatch{Area: name}))
		}
	}
	for _, name := range attached.Triggers {
		if m.shown.Level(level).Triggers.Has(world.Name(name)) {
			patches = append(patches, m.dropping(level, &events.SlotPatch{Trigger: name}))
		}
	}
	return patches, err
}
