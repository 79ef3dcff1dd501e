package handlers_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
)

// wantIssue requires that the batch's last event, and no other, has one issue, which names a limit.
func wantIssue(t *testing.T, receipt *events.Receipt, index uint32, code string, applied bool, limit string) {
	t.Helper()
	if len(receipt.Issues) != 1 {
		t.Fatalf("got issues %v, want %s", receipt.Issues, code)
	}
	got := receipt.Issues[0]
	if got.Code != code || got.GetApplied() != applied || !slices.Equal(got.Indexes, []uint32{index}) || !strings.Contains(got.Message, " "+limit) {
		t.Errorf("got %v, want %s of event %d, applied %t, naming %s", got, code, index, applied, limit)
	}
}

func paint(component string, data []float32, slots ...*events.MaterialSlot) *events.Event {
	return &events.Event{Level: level, Body: &events.Event_MaterialChanged{
		MaterialChanged: &events.MaterialState{Actor: "Prop", Component: component, Slots: slots, CustomData: data},
	}}
}

func TestMaterialsKeepTheFirstOfTooMany(t *testing.T) {
	targets := &events.Targets{Materials: many(257, func(name string) *events.MaterialTarget { return &events.MaterialTarget{Name: name} })}
	targets.Materials[0].Slots = many(257, func(name string) *events.MaterialSlot { return &events.MaterialSlot{Name: name} })
	targets.Materials[0].Slots[0].Parameters = scalars(1025, 0)
	w := withProp(t, targets)

	wantIssue(t, w.Send(paint("0", slices.Repeat([]float32{1}, 37))), 0, events.TooMany, true, "36 values")
	wantIssue(t, w.Send(paint("0", nil, &events.MaterialSlot{Name: "0", Parameters: scalars(1025, 1)})), 0, events.TooMany, true, "1024 parameters")
	gilded := many(257, func(name string) *events.MaterialSlot { return &events.MaterialSlot{Name: name, Parent: "M_Gold"} })
	wantIssue(t, w.Send(paint("0", nil, gilded[1:]...)), 0, events.TooMany, true, "256 slots")
	others := many(257, func(name string) *events.Event { return paint(name, []float32{1}) })
	wantIssue(t, w.Send(others[1:]...), 255, events.TooMany, false, "256 meshes")

	kept := loaded(t, w).Actors[0].Engine.Materials
	got := []int{len(kept), len(kept[0].Slots), len(kept[0].Slots[0].Parameters), len(kept[0].CustomData)}
	if want := []int{256, 256, 1024, 36}; !slices.Equal(got, want) {
		t.Errorf("kept %v components, slots, parameters and values, want %v", got, want)
	}
}

func TestAMeshKeepsItsFirst32Montages(t *testing.T) {
	montages := many(33, func(name string) *events.Montage { return &events.Montage{Name: name} })
	w := withProp(t, &events.Targets{Montages: []*events.MontageTarget{{Name: "Mesh", Montages: montages}}})
	report := func(name string, ended bool) *events.Event {
		return &events.Event{Level: level, Body: &events.Event_MontageChanged{
			MontageChanged: &events.MontageState{Actor: "Prop", Component: "Mesh", Montage: name, Ended: ended},
		}}
	}
	wantIssue(t, w.Send(many(33, func(name string) *events.Event { return report(name, false) })...), 32, events.TooMany, false, "32 montages")

	receipt := w.Send(report("1", false), report("0", true), report("32", false))
	if kept := loaded(t, w).Actors[0].Engine.Montages; len(receipt.Issues) > 0 || len(kept) != 32 || kept[31].Montage != "32" {
		t.Errorf("one that blends out made no room: issues %v, kept %v", receipt.Issues, kept)
	}
}

func TestAnActorsEngineStateIsBounded(t *testing.T) {
	w := withProp(t, &events.Targets{Materials: []*events.MaterialTarget{{Name: "Body", Slots: []*events.MaterialSlot{{Name: "A"}, {Name: "B"}}}}})
	large := func(slot string) *events.Event {
		textures := many(150, func(name string) *events.Parameter {
			return &events.Parameter{Name: name, Texture: new(strings.Repeat("t", 500))}
		})
		return paint("Body", nil, &events.MaterialSlot{Name: slot, Parent: "M_Chosen", Parameters: textures})
	}
	wantIssue(t, w.Send(large("A"), large("B")), 1, events.HandlerEntriesDropped, false, "122880")
	if slots := loaded(t, w).Actors[0].Engine.Materials[0].Slots; len(slots) != 1 || len(slots[0].Parameters) != 150 {
		t.Errorf("kept %d slots, want the first whole", len(slots))
	}
}

func TestEachCountCanBeReachedWithOrdinaryValues(t *testing.T) {
	open := func(name string) *events.MaterialSlot {
		return &events.MaterialSlot{Name: "Element_" + name, OpenParameters: true}
	}
	texture := func(name string) *events.Parameter {
		const path = "/Game/Props/Textures/T_Plaster_Worn_D.T_Plaster_Worn_D"
		return &events.Parameter{Name: "BaseColorMap_" + name, Texture: new(path)}
	}
	painted := func(name string) *events.MaterialSlot {
		return &events.MaterialSlot{Name: "Element_" + name, Parameters: []*events.Parameter{
			{Name: "PaintColor", Vector: []float32{0.1, 0.2, 0.3, 1}},
			{Name: "Roughness", Scalar: new(float32(0.4))},
			texture("0"),
		}}
	}
	const mesh = "StaticMeshComponent_"
	targets := &events.Targets{Materials: many(256, func(name string) *events.MaterialTarget {
		return &events.MaterialTarget{Name: mesh + name, Slots: many(2, open)}
	})}
	targets.Materials[0].Slots = many(256, open)
	textured := &events.MaterialSlot{Name: "Element_0", Parameters: many(1024, texture)}

	for name, list := range map[string][]*events.Event{
		"256 meshes": many(256, func(name string) *events.Event {
			return paint(mesh+name, slices.Repeat([]float32{0.5}, 36), many(2, painted)...)
		}),
		"256 slots":        {paint(mesh+"0", nil, many(256, painted)...)},
		"1,024 parameters": {paint(mesh+"0", nil, textured)},
	} {
		if issues := withProp(t, targets).Send(list...).Issues; len(issues) > 0 {
			t.Errorf("%s: %v", name, issues)
		}
	}
}

func TestNamedValuesShareAnActorsRoomWithItsEngineState(t *testing.T) {
	slots := []*events.MaterialSlot{{Name: "A", OpenParameters: true}}
	w := withProp(t, &events.Targets{Materials: []*events.MaterialTarget{{Name: "Body", Slots: slots}}})
	textures := many(230, func(name string) *events.Parameter {
		return &events.Parameter{Name: name, Texture: new(strings.Repeat("t", 500))}
	})
	notes := func(n int) *events.Event {
		values := map[string]*structpb.Value{}
		for i := range n {
			values[strconv.Itoa(i)] = structpb.NewStringValue(strings.Repeat("n", 1000))
		}
		change := &events.ActorChanged{Actor: "Prop", Values: values}
		return &events.Event{Level: level, Body: &events.Event_ActorChanged{ActorChanged: change}}
	}
	receipt := w.Send(paint("Body", nil, &events.MaterialSlot{Name: "A", Parameters: textures}), notes(5), notes(20))
	wantIssue(t, receipt, 2, events.TooManyValues, false, "131072")
}

func setRecord(actor, key string, size int) *events.Event {
	event := &events.Event{Body: &events.Event_GameRecordSet{GameRecordSet: &events.GameRecord{Actor: actor, Key: key, Data: make([]byte, size)}}}
	if actor != "" {
		event.Level = level
	}
	return event
}

func TestGameRecordsAreBoundedTogether(t *testing.T) {
	w := withProp(t, nil)
	wantIssue(t, w.Send(setRecord("Prop", "a", 9000), setRecord("Prop", "a", 10_000), setRecord("Prop", "b", 7000)), 2, events.GameRecordTooLarge, false, "16384")
	wantIssue(t, w.Send(setRecord("", "a", 90_000), setRecord("", "a", 100_000), setRecord("", "b", 40_000)), 2, events.GameRecordTooLarge, false, "131072")

	state := pages(t, w, 1<<30)[0]
	own := state.Levels[0].Actors[0].GameRecords
	if len(own) != 1 || len(own[0].Data) != 10_000 || len(state.GameRecords) != 1 || len(state.GameRecords[0].Data) != 100_000 {
		t.Errorf("the actor has %d records and the world %d, want the second of each", len(own), len(state.GameRecords))
	}
}

func TestACollectionLoadsScalarsFirstOverAnyPages(t *testing.T) {
	parameters := func(value float32) []*events.Parameter {
		vectors := many(3, func(name string) *events.Parameter {
			return &events.Parameter{Name: "+" + name, Vector: []float32{value, 0, 0, 0}} // These names sort first.
		})
		return append(vectors, scalars(1023, value)...)
	}
	w := newWorld(t, &events.Design{Collections: []*events.ParameterCollection{{Name: "Weather", Parameters: parameters(0)}}})
	changed := &events.Event{Level: level, Body: &events.Event_CollectionChanged{
		CollectionChanged: &events.CollectionChanged{Collection: "Weather", Values: parameters(1)},
	}}
	wantIssue(t, w.Send(setRecord("", "quests", 5000), changed), 1, events.HandlerEntriesDropped, true, "1024 values")

	for _, budget := range []int{1000, 1 << 30} {
		var types []string
		var issues []*events.Issue
		records := 0
		for _, page := range pages(t, w, budget) {
			for _, c := range page.Levels[0].Collections {
				types = append(types, c.Value.Type())
			}
			issues, records = append(issues, page.Levels[0].Issues...), records+len(page.GameRecords)
		}
		if !slices.Equal(types, append(slices.Repeat([]string{"scalar"}, 1023), "vector")) || records != 1 || len(issues) != 1 || issues[0].Count != 2 {
			t.Errorf("pages of %d bytes gave %d values, %d world records and issues %v", budget, len(types), records, issues)
		}
	}
}

func TestAMapKeeps64Collections(t *testing.T) {
	names := many(65, func(name string) string { return name })
	w := newWorld(t, &events.Design{Collections: many(65, func(name string) *events.ParameterCollection {
		return &events.ParameterCollection{Name: name, Parameters: scalars(1, 0)}
	})})
	listed := &events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{ParameterCollections: names}}}
	wantIssue(t, w.Send(listed), 0, events.TooManyCollections, true, "64 parameter_collections")
	wantIssue(t, w.Send(many(65, func(name string) *events.Event {
		return &events.Event{Level: level, Body: &events.Event_CollectionChanged{CollectionChanged: &events.CollectionChanged{Collection: name, Values: scalars(1, 1)}}}
	})...), 64, events.NotTracked, false, "64 of")
}
