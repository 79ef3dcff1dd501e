package events_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

const treeKey = `"actor": "a", "component": "c", "at": [1, 2, 3]`

// checked holds events, and a part of the error for each that is malformed.
var checked = []struct{ event, fault string }{
	{`{"level": "/Game/Maps/Café", "instance_removed": {` + treeKey + `}}`, ""},
	{`{"level": "L", "instance_removed": {"actor": "a", "component": "c", "at": ["NaN", 1e13, -1e13]}}`, ""},
	{`{"level": "L", "instance_added": {` + treeKey + `, "values": {"wood": 3, "by": "a\nb", "old": null}}}`, ""},
	{`{"play_time": 0, "clock_advanced": {}}`, ""},
	{`{"rules_set": {"instances": {"match_tolerance": 0.01, "regrow_after_per_mesh": {"a": 315360000, "b": 0}}}}`, ""},
	{`{"level": "L", "area_placed": {"name": "a", "resets": "never", "shapes": [{"sphere": {"center": [0, 0, 0], "radius": 1}}]}}`, ""},
	{`{"level": "L", "design_set": {"design": {"actors": [{"name": "a", "components": [{"name": "c", "mesh": "m", "instances": [{"at": [0, 0, 0]}]}]}]}}}`, ""},
	{`{"level": "L\u0085", "level_entered": {}}`, "level: "},
	{`{"level": "L", "seq": 4, "level_entered": {}}`, "seq: is set by the service"},
	{`{"level": "L", "world_wiped": {}}`, "level: world_wiped changes the whole world"},
	{`{"clock_advanced": {}}`, "clock_advanced: needs play_time"},
	{`{"clock_advanced": {"game_time": "Infinity"}}`, "clock_advanced.game_time: "},
	{`{"level": "L", "instance_changed": {` + treeKey + `}}`, "instance_changed: changes nothing"},
	{`{"level": "L", "instance_changed": {` + treeKey + `, "to": [1]}}`, "instance_changed.to: "},
	{`{"level": "L", "instance_changed": {` + treeKey + `, "rotation": [0, 0, 0, 0]}}`, "instance_changed.rotation: "},
	{`{"level": "L", "instance_added": {` + treeKey + `, "scale": [2]}}`, "instance_added.scale: "},
	{`{"level": "L", "instance_added": {` + treeKey + `, "nth": 1}}`, "instance_added.nth: "},
	{`{"level": "L", "instance_added": {` + treeKey + `, "values": {"loot": [1]}}}`, "instance_added.values.loot: "},
	{`{"level": "L", "component_synced": {"actor": "a", "component": "c", "instances": [{"at": [0, 0, 0]}, {}]}}`, "instances[1].at: "},
	{`{"level": "L", "component_added": {"actor": "a", "component": "c", "mesh": "m", "custom_count": 257}}`, "custom_count: 257 is out of range"},
	{`{"rules_set": {"instances": {"match_tolerance": 0}}}`, "match_tolerance: 0 is out of range"},
	{`{"rules_set": {"max_instances": 16777217}}`, "max_instances: "},
	{`{"level": "L", "area_enabled": {"name": "a"}}`, "enabled: "},
	{`{"level": "L", "actor_changed": {"actor": "a", "values": {"gold": 0}, "add": {"hits": 0}, "expect": {"by": null}}}`, ""},
	{`{"level": "L", "actor_changed": {"actor": "a", "values": {"d": 1, "c": "", "b": false, "a": null}}}`, ""},
	{`{"player": "p", "play_time": 1, "player_changed": {"values": {"name": ""}, "game_records": [{"key": "k", "data": "AA=="}]}}`, ""},
	{`{"level": "L", "instance_changed": {` + treeKey + `, "custom": [1], "values": {"lit": true}}}`, ""},
	{`{"level": "L", "actor_changed": {"actor": "a", "held_by": "p\u0001"}}`, "actor_changed.held_by: "},
	{`{"level": "L", "actor_changed": {"actor": "a", "parent": "p\u0001"}}`, "actor_changed.parent: "},
	{`{"level": "L", "actor_changed": {"actor": "a", "add": {"\u0001": 1}}}`, "actor_changed.add: "},
	{`{"player": "p", "player_changed": {"expect": {"\u0001": 1}}}`, "player_changed.expect: "},
	{`{"player": "p", "player_changed": {"game_records": [{"key": "k", "data": "AA==", "timing": 99}]}}`, "timing: 99"},
	{`{"player": "p", "player_changed": {"values": {"": 1}}}`, "player_changed.values: has an empty name"},
	{`{"player": "p", "player_changed": {"add": {"": 1}}}`, "player_changed.add: has an empty name"},
	{`{"slot_loaded": {}}`, "slot: is missing"},
	{`{"design_set": {"manifest": "abc"}}`, "is not a hash"},
}

func TestChecksNameTheFieldAtFault(t *testing.T) {
	for _, c := range checked {
		var event events.Event
		if err := codec.JSON.Unmarshal([]byte(c.event), &event); err != nil {
			t.Fatalf("%s: %v", c.event, err)
		}
		if err := event.Check(); (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s:\n got %v\nwant %q", c.event, err, c.fault)
		}
	}
}

func TestWorldNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"0": true, "eu-1_a": true, strings.Repeat("a", 64): true,
		"": false, "_": false, "-a": false, "Eu": false, "a.b": false, "*": false, "a\n": false, strings.Repeat("a", 65): false,
	} {
		if err := events.CheckWorld(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}

// Any bytes are refused as final, or are an event that has one canonical form and survives protobuf.
func FuzzDecodeAndCheck(f *testing.F) {
	for _, c := range checked {
		var event events.Event
		err := codec.JSON.Unmarshal([]byte(c.event), &event)
		binary, binaryErr := event.MarshalVT()
		if err := errors.Join(err, binaryErr); err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(c.event), false)
		f.Add(binary, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, binary bool) {
		format, event := codec.JSON, new(events.Event)
		if binary {
			format = codec.Protobuf
		}
		err := format.Unmarshal(data, event)
		if err == nil {
			err = event.Check()
		}
		if err != nil {
			if refusal, ok := errors.AsType[*events.Error](err); !ok || refusal.GetRetryable() {
				t.Fatalf("got %v, want a final refusal", err)
			}
			return
		}
		canonical, err := codec.AppendEvents(nil, 3, event)
		var batch events.Batch
		if err := errors.Join(err, batch.UnmarshalVT(canonical)); err != nil || len(batch.Events) != 1 || !proto.Equal(batch.Events[0], event) {
			t.Fatalf("%v came back as %v, %v", event, batch.Events, err)
		}
		if again, err := codec.AppendEvents(nil, 3, batch.Events...); err != nil || !bytes.Equal(again, canonical) {
			t.Fatalf("%v has the forms %x and %x, %v", event, canonical, again, err)
		}
		// Stored digests and other nodes' chains have the library's bytes, whichever encoder is picked here.
		if sorted, err := codec.Canonical(&batch); err != nil || !bytes.Equal(sorted, canonical) {
			t.Fatalf("%v is %x, and %x to the library, %v", event, canonical, sorted, err)
		}
	})
}
