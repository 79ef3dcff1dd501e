package kinds_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func eventOf(t *testing.T, text string) *events.Event {
	t.Helper()
	event := new(events.Event)
	if err := codec.JSON.Unmarshal([]byte(text), event); err != nil {
		t.Fatal(err)
	}
	return event
}

// The generated code goes stale if the schema is compiled without the second plugin.
func TestTheGeneratedCodeAgreesWithTheSchema(t *testing.T) {
	for _, kind := range kinds.All {
		event := new(events.Event)
		event.ProtoReflect().Mutable(kind.Field())
		verb := kind.Verb.String()
		if kind.Verb == traits.Verb_none || kind.Verb == traits.Verb_rollback {
			verb = ""
		}
		switch {
		case kind.GetVerb() == traits.Verb_unspecified || kind.Scope == traits.Scope_unspecified:
			t.Errorf("%s lacks a verb or a scope", kind.Name)
		case kinds.Of(event) != kind, event.Type() != kind.Name, event.Verb() != verb,
			event.IsClockEvent() != kind.Clock, event.ConcernsOneLevel() != (kind.Scope == traits.Scope_level):
			t.Errorf("%s is not as the schema has it; run events/schema/generate", kind.Name)
		}
	}
}

func TestEveryLoggedFieldIsRefusedAndStripped(t *testing.T) {
	for _, kind := range kinds.All {
		fields := kind.Field().Message().Fields()
		for i := range fields.Len() {
			field := fields.Get(i)
			if !traits.IsLogged(field) {
				continue
			}
			event := &events.Event{Level: "L"}
			body := event.ProtoReflect().Mutable(kind.Field()).Message()
			for j := range fields.Len() {
				if traits.IsNeeded(fields.Get(j)) {
					fill(body, fields.Get(j))
				}
			}
			fill(body, field)
			want := fmt.Sprintf("%s.%s: is set by the service", kind.Name, field.Name())
			if err := event.Check(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
			if kinds.StripLogged(event); body.Has(field) {
				t.Errorf("%s keeps %s", kind.Name, field.Name())
			}
		}
	}
}

// fill gives a field a value that is set and well formed.
func fill(m protoreflect.Message, field protoreflect.FieldDescriptor) {
	switch {
	case field.IsMap():
		m.Mutable(field).Map().Mutable(protoreflect.ValueOfString("a").MapKey())
		return
	case field.Message() != nil && field.IsList():
		m.Mutable(field).List().AppendMutable()
		return
	case field.Message() != nil:
		m.Mutable(field)
		return
	}
	value := map[protoreflect.Kind]any{
		protoreflect.StringKind: "a", protoreflect.BoolKind: true, protoreflect.DoubleKind: 1.0,
		protoreflect.Uint32Kind: uint32(1), protoreflect.Uint64Kind: uint64(1), protoreflect.EnumKind: protoreflect.EnumNumber(1),
	}[field.Kind()]
	if !field.IsList() {
		m.Set(field, protoreflect.ValueOf(value))
		return
	}
	for range 3 {
		m.Mutable(field).List().Append(protoreflect.ValueOf(value))
	}
}

// A field under one of the usual names that says nothing would be missing from searches, rows and rollbacks.
func TestFieldsWithTheUsualNamesSayWhatTheyHold(t *testing.T) {
	usual := []protoreflect.Name{"actor", "component", "mesh", "at", "to", "rotation", "scale", "staged", "cause"}
	for _, kind := range kinds.All {
		if kind == kinds.SlotMended.Kind { // What it names is in a slot, and is no part of that thing's history.
			continue
		}
		for _, name := range usual {
			if field := kind.Field().Message().Fields().ByName(name); field != nil && traits.HeldBy(field) == traits.Holds_unspecified {
				t.Errorf("%s needs the option (holds)", field.FullName())
			}
		}
	}
}

func TestBlobsAreFoundAtAnyDepth(t *testing.T) {
	for text, want := range map[string][]kinds.Blob{
		`{"actor_restored": {"state": {"design": "d"}}}`: {{"d", traits.Holds_design_hash}},
		`{"actor_spawned": {"staged": "d"}}`:             {{"d", traits.Holds_design_hash}},
		`{"design_set": {"manifest": "m"}}`:              {{"m", traits.Holds_manifest_hash}},
		`{"world_forked": {"staged": "s"}}`:              {{"s", traits.Holds_state_hash}},
		`{"actor_spawned": {"actor": "a"}}`:              nil,
		`{}`:                                             nil,
	} {
		if got := kinds.Blobs(eventOf(t, text)); !slices.Equal(got, want) {
			t.Errorf("%s names %v, want %v", text, got, want)
		}
	}
}

func TestTouches(t *testing.T) {
	at := []float64{1, 2, 3}
	for text, want := range map[string][]kinds.Touch{
		`{"instance_added": {"actor": "a", "component": "c", "at": [1, 2, 3], "nth": 2}}`: {{Actor: "a", Component: "c", At: at, Nth: 2, Added: true}},
		`{"actor_restored": {"state": {"actor": "a", "at": [9, 9, 9]}, "at": [1, 2, 3]}}`: {{Actor: "a", At: at}},
		`{"actor_changed": {"actor": "a", "to": [1, 2, 3]}}`:                              {{Actor: "a", To: at}},
		`{"actors_reset": {"actors": [{"actor": "a"}, {"actor": "b"}]}}`:                  {{Actor: "a"}, {Actor: "b"}},
		`{"instances_regrown": {}}`: nil,
		`{"world_wiped": {}}`:       {{}},
	} {
		if got := slices.Collect(kinds.Touches(eventOf(t, text))); !reflect.DeepEqual(got, want) {
			t.Errorf("%s touches %+v, want %+v", text, got, want)
		}
	}
}
