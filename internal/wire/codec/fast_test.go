package codec

import (
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

var usual = []string{
	`{"level": "Café", "player": "p7", "play_time": 1.5e1, "instance_removed": {"actor": "A", "component": "C", "at": [1, -0.5, 3], "nth": 2, "added": true}}`,
	`{"instance_changed": {"at": [1, 2, 3], "to": [4, 5, 6], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "custom": [0.1]}}`,
	`{"instance_added": {"at": [1, 2, 3], "custom": [3e38]}}`,
}

var unusual = []string{
	`{"clock_advanced": {"play_time": 1}}`, `{"player": "a\"b]", "instanceRemoved": {"at": ["1", 2, 3]}}`, `null`, `{}`,
	`{"instance_removed": {"at": [1, 2, 3], "mesh": "M", "removed_at": 0, "origin": "7"}}`, `{"instance_removed": {"at": [1, 2]}}`,
	`{"instance_removed": {"at": [01, 2, 3]}}`, `{"instance_removed": {"at": [1, 2, 3], "nth": 1.0, "scale": [1]}}`, `{"level": "a", "level": "b"}`,
	`{"instance_added": {"at": [1, 2, 3], "added": true}}`, `{"instance_added": {"at": [1, 2, 3], "custom": [4e38]}}`, `{"instance_changed": {"at": [1, 2, 3], "values": {"a": 1}}}`,
	`{"instances_regrown": {"cause": "regrowth", "instances": [{"actor": "A", "at": [1, 2, 3], "undoes": "300"}]}}`, `{"level": "x",}`,
}

func batchOf(event string) []byte {
	return []byte(`{"id": "01KB", "epoch": "3", "shard": "s", "events": [` + event + `, ` + usual[0] + `], "settle": true}`)
}

func TestUsualEventsTakeTheFastPath(t *testing.T) {
	for _, event := range usual {
		var batch events.Batch
		if err := protojson.Unmarshal(batchOf(event), &batch); err != nil {
			t.Fatal(err)
		}
		encoded, err := batch.Events[0].MarshalVT()
		d := decoder{names: new(nameCache)}
		fromJSON := d.usualEventFromJSON(&jsonScanner{data: []byte(event)})
		if err != nil || fromJSON == nil || d.usualEventFromProtobuf(encoded) == nil {
			t.Errorf("%s misses the fast path: %v", event, err)
		}
	}
}

func FuzzFastJSON(f *testing.F) {
	for _, event := range append(usual, unusual...) {
		f.Add(batchOf(event))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var fast, general events.Batch
		if d := (decoder{names: new(nameCache)}); !d.batchFromJSON(data, &fast) {
			return
		}
		if err := protojson.Unmarshal(data, &general); err != nil || !proto.Equal(&fast, &general) {
			t.Fatalf("the fast path gives %v, and protojson %v, %v", &fast, &general, err)
		}
	})
}

func FuzzFastProtobuf(f *testing.F) {
	for _, event := range append(usual, unusual...) {
		if batch := new(events.Batch); protojson.Unmarshal(batchOf(event), batch) == nil {
			data, _ := batch.MarshalVT() // It has just been decoded.
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var fast, general events.Batch
		if Protobuf.Unmarshal(data, &fast) != nil {
			if proto.Unmarshal(data, &general) == nil && new(events.Batch).UnmarshalVT(data) == nil {
				t.Fatalf("the fast path refuses %v", &general)
			}
		} else if err := general.UnmarshalVT(data); err != nil || !proto.Equal(&fast, &general) {
			t.Fatalf("the fast path gives %v, and the generated code %v, %v", &fast, &general, err)
		}
	})
}
